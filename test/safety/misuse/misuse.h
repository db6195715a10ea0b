/* A new process records every allocation, and so never takes the fast paths. A misuse is therefore
 * tried twice: there, and once the sampling has thinned out and the thread's tlabs have room. */
#pragma once

#include "test/safety/support.h"

static inline void become_busy(void)
{
    /* At this volume the rate has widened all the way. */
    for (int i = 0; i < 1000; i++)
        free(must_malloc(300 * KIB));
    for (int i = 0; i < 2000; i++)
        free(must_malloc(48));
}

#define MISUSE(name)                   \
    static void name##_misuse(void);   \
    SCENARIO(name)                     \
    {                                  \
        name##_misuse();               \
    }                                  \
    SCENARIO(name##_in_a_busy_program) \
    {                                  \
        become_busy();                 \
        name##_misuse();               \
    }                                  \
    static void name##_misuse(void)
