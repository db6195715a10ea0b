/* Scratch memory for one snapshot or report, outside the profiled heap and freed all at once. */
#pragma once

#include "alloc/base/base.h"

/* Opens its mapping. */
struct arena_block {
    _Alignas(CACHE_LINE) struct arena_block *next;
    size_t size;
};

/* Starts zeroed. Used by one thread at a time. */
struct arena {
    struct arena_block *blocks;
    char *cursor;
    size_t room, bytes; /* left in the newest block, and mapped in all */
    bool has_failed;    /* some request returned NULL */
};

/* Zeroed and aligned for any type of that size, up to a cache line, or NULL. */
void *pfa_arena_allocate(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)pfa_arena_allocate(arena, count, sizeof(type)))

/* A terminated copy of `length` bytes, or NULL. */
char *pfa_arena_copy_text(struct arena *arena, const char *text, size_t length);

void pfa_arena_free(struct arena *arena);
