/* The slab map, and what free's fast path makes of it. */
#include "alloc/entry/allocator.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LEAF_REACH ((uintptr_t)1 << LEAF_SHIFT)
#define SLOTS_REACH (LEAF_SLOTS * LEAF_REACH)

static void entries_are_found_across_leaves_and_in_leaves_that_share_a_slot(void **state)
{
    struct slab slabs[2];
    for (size_t i = 0; i < 2; i++) {
        const char *edge = (const char *)((3 + i) * SLOTS_REACH + 5 * LEAF_REACH);
        assert_true(pfa_slab_map_prepare(edge - UNIT_SIZE, 2 * UNIT_SIZE));
        pfa_slab_map_set(edge - UNIT_SIZE, 2, &slabs[i], 0);
    }
    for (size_t i = 0; i < 2; i++) {
        const char *edge = (const char *)((3 + i) * SLOTS_REACH + 5 * LEAF_REACH);
        assert_ptr_equal(slab_of(edge - 1), &slabs[i]);
        assert_ptr_equal(slab_of(edge), &slabs[i]);
        assert_null(slab_of(edge + UNIT_SIZE));
        assert_null(slab_of(edge + 2 * SLOTS_REACH));
        assert_null(slab_of((const void *)((uintptr_t)edge | (uintptr_t)1 << 50)));
        pfa_slab_map_set(edge - UNIT_SIZE, 2, NULL, 0);
    }
}

static void only_the_starts_of_a_slabs_own_chunks_pass(void **state)
{
    free(malloc(1));
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        const struct tlab *tlab = &pfa_heap->tlabs[size_class];
        size_t size = tlab->chunk_size, end = size * pfa_size_classes[size_class].capacity;
        for (uintptr_t offset = -LARGEST_SMALL_SLAB; offset != LARGEST_SMALL_SLAB + size;
             offset++) {
            if (starts_chunk(tlab, offset) != (offset < end && offset % size == 0))
                fail_msg("offset %zd in chunks of %zu", (ssize_t)offset, size);
        }
        for (uintptr_t far = SLOTS_REACH; far < (uintptr_t)1 << 48; far += SLOTS_REACH) {
            for (uintptr_t offset = 0; offset < LESSER(end, 4 * KIB); offset += MINIMUM_ALIGNMENT)
                assert_false(starts_chunk(tlab, offset + far) || starts_chunk(tlab, offset - far));
        }
    }
}

static void chunks_beyond_a_large_reservation_take_the_fast_path(void **state)
{
    enum { COUNT = 100000, SIZE = 1000 };
    static void *chunks[COUNT];
    profalloc_set_sample_rate(0);
    for (int i = 0; i < 512; i++)
        assert_ptr_not_equal(
            mmap(NULL, 32 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
            MAP_FAILED);
    size_t in_use = mallinfo2().uordblks;
    for (size_t i = 0; i < COUNT; i++)
        chunks[i] = malloc(SIZE);
    for (size_t i = 0; i < COUNT; i++) {
        assert_non_null(tlab_of_plain(pfa_heap, likely_leaf(chunks[i]), chunks[i]));
        free(realloc(chunks[i], SIZE + 1));
    }
    assert_int_equal(mallinfo2().uordblks, in_use);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_found_across_leaves_and_in_leaves_that_share_a_slot),
        cmocka_unit_test(only_the_starts_of_a_slabs_own_chunks_pass),
        cmocka_unit_test(chunks_beyond_a_large_reservation_take_the_fast_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
