/* A program may bring its own malloc and free. What we export beside them, such as reallocarray or
 * operator new, must then use that heap, because the program mixes their blocks. */
#pragma once

#include "alloc/entry/allocator.h"

#include <stdlib.h>

/* Our malloc, under a name that no program can take over. */
INTERNAL void *pfa_own_malloc(size_t size) __THROW __attribute_malloc__
    __attribute_alloc_size__((1));

/* Set once, at start. It spares the comparison below, which also misjudges a program that is not
 * position-independent: that lends its own address to a function that it only calls. */
extern INTERNAL bool pfa_malloc_is_known_as_ours;
void pfa_look_up_malloc(void);

FAST_PATH bool is_same_function(void (*bound)(void), void (*own)(void))
{
    /* Only the linker knows the answer, so the compiler must not guess it. */
    __asm__("" : "+r"(own));
    return LIKELY(bound == own);
}

FAST_PATH bool malloc_is_ours(void)
{
    return LIKELY(pfa_malloc_is_known_as_ours) ||
           is_same_function((void (*)(void))malloc, (void (*)(void))pfa_own_malloc);
}

FAST_PATH void free_as_the_program_does(void *chunk)
{
    if (malloc_is_ours())
        deallocate(chunk);
    else
        free(chunk);
}
