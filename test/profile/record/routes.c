/* Four calls to choose from at each level. */
#include "test/profile/record/routes.h"

#include <stdlib.h>

/* What follows each call differs, so that the compiler cannot merge them. */
#define TURN(number)                                         \
    case number:                                             \
        block = allocate_along(route, turns - 1, size);      \
        __asm__ volatile("/* " #number " */" : "+r"(block)); \
        break

__attribute__((noinline)) void *allocate_along(uint64_t route, unsigned turns, size_t size)
{
    void *block = NULL;
    if (turns == 0)
        return malloc(size);
    switch (route >> (turns - 1) % 32 * 2 & 3) {
        TURN(0);
        TURN(1);
        TURN(2);
    default:
        block = allocate_along(route, turns - 1, size);
        __asm__ volatile("/* 3 */" : "+r"(block));
    }
    return block;
}
