/* For the programs that each make one heap error. Each prints what a correct run would. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The same address, but no compiler or analyser knows it to be. */
static inline char *unseen(void *address)
{
    __asm__ volatile("" : "+r"(address) : : "memory");
    return (char *)address;
}

static inline char *new_text(size_t size)
{
    return (char *)memcpy(unseen(malloc(size)), "intact", sizeof "intact");
}
