/* The slab map, inside its window and beyond. */
#include "alloc/slab/slab.h"
#include "test/support/support.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

static void entries_are_found_across_the_windows_edge(void **state)
{
    struct slab slab;
    free(malloc(1));
    const char *edge = (const char *)(WINDOW_UNITS * UNIT_SIZE - pfa_window_bias.value);
    assert_true(pfa_slab_map_prepare(edge - UNIT_SIZE, 2 * UNIT_SIZE));
    pfa_slab_map_set(edge - UNIT_SIZE, 2, &slab, 0);
    assert_ptr_equal(slab_of(edge - 1), &slab);
    assert_ptr_equal(slab_of(edge), &slab);
    assert_null(slab_of(edge + UNIT_SIZE));
    assert_null(slab_of((const void *)((uintptr_t)edge | (uintptr_t)1 << 50)));
    pfa_slab_map_set(edge - UNIT_SIZE, 2, NULL, 0);
}

static void chunks_outside_the_window_work_like_any_other(void **state)
{
    enum { COUNT = 100000, SIZE = 1000 };
    static void *chunks[COUNT];
    for (size_t step = 0; step < WINDOW_UNITS * UNIT_SIZE; step += LARGEST_SEGMENT / 4)
        assert_ptr_not_equal(mmap(NULL, LARGEST_SEGMENT / 4, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                             MAP_FAILED);
    size_t in_use = mallinfo2().uordblks;
    for (size_t i = 0; i < COUNT; i++)
        chunks[i] = malloc(SIZE);
    assert_true(window_unit(chunks[COUNT - 1]) >= WINDOW_UNITS);
    for (size_t i = 0; i < COUNT; i++)
        free(realloc(chunks[i], SIZE + 1));
    assert_int_equal(mallinfo2().uordblks, in_use);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_found_across_the_windows_edge),
        cmocka_unit_test(chunks_outside_the_window_work_like_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
