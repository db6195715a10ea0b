/* Every entry point gives the alignment that it promises, up to 64 MiB and for the run-time page
 * size, with usable bytes that overlap no other block. */
#include "test/safety/support.h"

enum { COPIES = 4 };

static void *by_malloc(size_t alignment, size_t size)
{
    (void)alignment;
    return malloc(size);
}

static void *by_calloc(size_t alignment, size_t size)
{
    (void)alignment;
    return calloc(size, 1);
}

static void *by_realloc(size_t alignment, size_t size)
{
    (void)alignment;
    return realloc(malloc(size % 2 ? size / 2 : size * 2), size);
}

static void *by_posix_memalign(size_t alignment, size_t size)
{
    void *block;
    return posix_memalign(&block, alignment, size) == 0 ? block : NULL;
}

static void *by_valloc(size_t alignment, size_t size)
{
    (void)alignment;
    return valloc(size);
}

/* Asks for the least that must be rounded up to `size`. */
static void *by_pvalloc(size_t alignment, size_t size)
{
    return pvalloc(size - alignment + 1);
}

static void check(void *(*allocate)(size_t, size_t), size_t alignment, size_t size)
{
    char *blocks[COPIES], *ends[COPIES];
    for (int i = 0; i < COPIES; i++) {
        blocks[i] = allocate(alignment, size);
        size_t usable = malloc_usable_size(blocks[i]);
        if (!blocks[i] || (uintptr_t)blocks[i] % alignment != 0 || usable < size)
            fail("%zu bytes aligned to %zu gave %zu at %p", size, alignment, usable, blocks[i]);
        ends[i] = blocks[i] + GREATER(usable, 1);
        for (int j = 0; j < i; j++)
            CHECK(blocks[i] >= ends[j] || blocks[j] >= ends[i]);
        if (usable != 0)
            blocks[i][0] = ends[i][-1] = 1;
    }
    for (int i = 0; i < COPIES; i++)
        free(blocks[i]);
}

SCENARIO(plain_blocks_suit_any_object_that_fits)
{
    for (size_t size = 1; size <= 40 * MIB; size += size < 5000 ? 1 : size / 8) {
        size_t alignment = size >= 16 ? 16 : size >= 8 ? 8 : 1;
        check(by_malloc, alignment, size);
        check(by_calloc, alignment, size);
        check(by_realloc, alignment, size);
    }
}

SCENARIO(every_power_of_two_is_honoured)
{
    for (size_t alignment = 1; alignment <= 64 * MIB; alignment *= 2) {
        const size_t sizes[] = { 0, 1, alignment - 1, alignment, alignment + 1, 3 * alignment };
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            check(by_posix_memalign, GREATER(alignment, sizeof(void *)), sizes[i]);
            check(memalign, alignment, sizes[i]);
            check(aligned_alloc, alignment, sizes[i]);
        }
    }
}

SCENARIO(an_empty_block_in_a_span_of_its_own_harms_no_later_one)
{
    for (size_t alignment = 32 * KIB; alignment <= 2 * MIB; alignment *= 2) {
        free(opaque(by_posix_memalign(alignment, 0)));
        void *filled = filled_block(alignment + 40000);
        free(filled_block(5 * alignment));
        free(filled);
    }
}

SCENARIO(page_blocks_follow_the_page_size)
{
    for (size_t pages = 1; pages < 2000; pages *= 3) {
        check(by_valloc, page_size(), pages * 100);
        check(by_pvalloc, page_size(), pages * page_size());
    }
}

SCENARIO(posix_memalign_rejects_other_alignments)
{
    const size_t alignments[] = { 0, 1, sizeof(void *) / 2, 24, 4097, SIZE_MAX };
    for (size_t i = 0; i < COUNT_OF(alignments); i++) {
        void *block = &block;
        CHECK(posix_memalign(&block, alignments[i], 8) == EINVAL && block == &block);
    }
}
