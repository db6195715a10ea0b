/* What a plugin offers that trades blocks with its host. */
#pragma once

#include <stddef.h>

enum { TRADED_SIZE = 200 };

struct trader {
    /* A block of at least TRADED_SIZE bytes from each function in turn, then NULL. */
    void *(*make)(int way);
    /* Frees it, likewise in one of several ways. */
    void (*drop)(void *block, int way);
    size_t (*measure)(void *block);
};
