/* Large and huge chunks. */
#include "alloc/heap/chunk_walker.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void calloc_leaves_fresh_pages_untouched(void **state)
{
    for (size_t size = 256 * KIB; size <= 256 * MIB; size *= 4) {
        malloc_trim(0);
        char *chunk = calloc(1, size);
        assert_int_equal(chunk[0] | chunk[size - 1], 0);
        assert_in_range(pfa_os_resident_bytes(chunk, size), 0, 3 * pfa_os_page_size());
        free(chunk);
    }
}

static void calloc_clears_reused_memory(void **state)
{
    for (size_t size = 100 * KIB; size <= 4 * MIB; size += size / 2) {
        free(memset(malloc(size), 1, size));
        char *chunk = calloc(1, size);
        assert_null(memchr(chunk, 1, size));
        free(chunk);
    }
}

static void barely_touched_chunks_get_no_huge_pages(void **state)
{
    enum { COUNT = 400 };
    char *chunks[COUNT];
    for (size_t size = 8 * pfa_os_page_size(); size <= MIB; size *= 4) {
        size_t resident = 0;
        malloc_trim(0);
        for (size_t i = 0; i < COUNT; i++)
            *(chunks[i] = malloc(size)) = 1;
        for (size_t i = 0; i < COUNT; i++)
            resident += pfa_os_resident_bytes(chunks[i], size);
        assert_in_range(resident, COUNT, COUNT * size / 3);
        for (size_t i = 0; i < COUNT; i++)
            free(chunks[i]);
    }
}

static void count_intact_frees(const struct profalloc_chunk *chunk, void *count)
{
    *(size_t *)count += !chunk->is_live && ((char *)chunk->address)[chunk->requested_size - 1] == 7;
}

static void a_hook_sees_a_resized_chunk_before_its_memory_goes(void **state)
{
    const size_t sizes[] = { 40 * MIB, 100 * MIB, 34 * MIB, 20 * MIB, 2 * MIB, 1 };
    size_t intact = 0;
    profalloc_set_sample_rate(1);
    profalloc_set_hook(count_intact_frees, &intact);
    char *chunk = NULL;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        chunk = realloc(chunk, sizes[i]);
        chunk[sizes[i] - 1] = 7;
    }
    free(chunk);
    profalloc_set_hook(NULL, NULL);
    assert_int_equal(intact, COUNT_OF(sizes));
}

static void shrink_with_no_memory_left(void)
{
    void *chunk = malloc(MIB);
    setrlimit(RLIMIT_AS, &(struct rlimit){ 0 });
    while (malloc(3000))
        continue;
    _exit(realloc(chunk, 3000) != chunk);
}

static void a_shrink_succeeds_when_memory_is_exhausted(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.function = shrink_with_no_memory_left);
}

static void a_large_chunk_shrinks_and_grows_back_in_place(void **state)
{
    char *chunk = malloc(8 * MIB);
    uintptr_t address = (uintptr_t)chunk;
    chunk = realloc(chunk, MIB);
    assert_int_equal((uintptr_t)chunk, address);
    assert_in_range(malloc_usable_size(chunk), MIB, MIB + UNIT_SIZE);
    chunk = realloc(chunk, 8 * MIB);
    assert_int_equal((uintptr_t)chunk, address);
    free(chunk);
}

static void a_huge_chunk_grows_without_being_copied(void **state)
{
    malloc_trim(0);
    char *chunk = calloc(1, 64 * MIB);
    chunk[40 * MIB] = 7;
    chunk = realloc(chunk, 512 * MIB);
    assert_int_equal(chunk[40 * MIB], 7);
    assert_in_range(pfa_os_resident_bytes(chunk, 512 * MIB), 1, 4 * MIB);
    free(chunk);
}

static void equal_arrays_start_in_different_cache_sets(void **state)
{
    enum { ARRAYS = 16 };
    for (size_t size = 100 * KIB; size <= 100 * MIB; size *= 10) {
        void *arrays[ARRAYS];
        uint64_t sets = 0;
        malloc_trim(0);
        for (size_t i = 0; i < ARRAYS; i++)
            sets |= (uint64_t)1 << (uintptr_t)(arrays[i] = malloc(size)) / CACHE_LINE % 64;
        assert_int_equal(count_bits(sets), ARRAYS);
        for (size_t i = 0; i < ARRAYS; i++)
            free(arrays[i]);
    }
}

static void a_view_from_before_a_resize_does_not_get_the_new_header(void **state)
{
    struct slab_view view;
    size_t index;
    profalloc_set_sample_rate(1);
    char *chunk = realloc(malloc(8 * MIB), 2 * MIB);
    assert_true(pfa_view_address(chunk, &view, &index));
    assert_int_equal(pfa_view_header(&view, index).requested_size, 2 * MIB);
    chunk = realloc(chunk, 8 * MIB);
    assert_ptr_equal(chunk, view.start);
    assert_int_equal(pfa_view_header(&view, index).birth, 0);
    free(chunk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calloc_leaves_fresh_pages_untouched),
        cmocka_unit_test(calloc_clears_reused_memory),
        cmocka_unit_test(barely_touched_chunks_get_no_huge_pages),
        cmocka_unit_test(a_hook_sees_a_resized_chunk_before_its_memory_goes),
        cmocka_unit_test(a_shrink_succeeds_when_memory_is_exhausted),
        cmocka_unit_test(a_large_chunk_shrinks_and_grows_back_in_place),
        cmocka_unit_test(a_huge_chunk_grows_without_being_copied),
        cmocka_unit_test(equal_arrays_start_in_different_cache_sets),
        cmocka_unit_test(a_view_from_before_a_resize_does_not_get_the_new_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
