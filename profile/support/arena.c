/* A bump allocator over a list of mappings. */
#include "profile/support/arena.h"

#include "alloc/pages/purge.h"

#include <string.h>

#define SMALLEST_BLOCK (256 * KIB)
/* Unmapping holds a lock that other threads' mmap calls need, so blocks stay modest. */
#define LARGEST_BLOCK (4 * MIB)
/* From here on the unused half of a huge page is a small part of the arena. */
#define LEAST_FOR_HUGE_PAGES (32 * MIB)

static bool add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->blocks ? LESSER(2 * arena->blocks->size, LARGEST_BLOCK) : SMALLEST_BLOCK;
    size = GREATER(size, needed + sizeof(struct arena_block));
    /* A big snapshot fills such blocks and reads them at random. A longer one may be sparse. */
    bool is_dense =
        size == LARGEST_BLOCK && arena->bytes >= LEAST_FOR_HUGE_PAGES && pfa_allows_huge_pages;
    struct arena_block *block = pfa_os_map(size, is_dense ? HUGE_PAGE_SIZE : 0);
    if (!block) {
        /* A report is most wanted when memory is short, and free segments may be what fills it. */
        pfa_purge_everything();
        block = pfa_os_map(size, 0);
    }
    if (!block)
        return false;
    if (is_dense)
        pfa_os_use_huge_pages(block, size, true);
    *block = (struct arena_block){ .next = arena->blocks, .size = size };
    arena->blocks = block;
    arena->bytes += size;
    arena->cursor = (char *)(block + 1);
    arena->room = size - sizeof *block;
    return true;
}

void *pfa_arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    bool is_possible = !__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX;
    bytes = align_up(GREATER(bytes, 1), _Alignof(max_align_t));
    /* A type's size is a multiple of its alignment. */
    size_t padding = size % CACHE_LINE == 0 ? -(uintptr_t)arena->cursor % CACHE_LINE : 0;
    if (is_possible && padding + bytes <= arena->room) {
        arena->cursor += padding;
        arena->room -= padding;
    } else if (!is_possible || !add_block(arena, bytes)) {
        arena->has_failed = true;
        return NULL;
    }
    void *memory = arena->cursor;
    arena->cursor += bytes;
    arena->room -= bytes;
    return memory;
}

char *pfa_arena_copy_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = ARENA_NEW(arena, char, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void pfa_arena_free(struct arena *arena)
{
    /* The arena may itself live in one of its blocks. */
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){ 0 };
    while (block) {
        struct arena_block *next = block->next;
        pfa_os_unmap(block, block->size);
        block = next;
    }
}
