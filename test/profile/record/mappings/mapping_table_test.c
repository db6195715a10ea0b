/* The table follows mmap, munmap and mremap, within its bounds. */
#include "alloc/base/metadata.h"
#include "profalloc.h"
#include "profile/record/mappings/mapping_table.h"
#include "profile/record/unwind/stack_depot.h"
#include "test/profile/record/mappings/records.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { AREA_PAGES = 64, STEPS = 3000, SITES = 3 };

/* Returns the id that the call's stack has. */
static SLOW_PATH uint32_t map_at_site(char *start, size_t count, uintptr_t site)
{
    char *mapped = site == 0   ? map_pages(start, count)
                   : site == 1 ? mmap64(start, count * PAGE - 1, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
                               : mmap(start, count * PAGE, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    assert_ptr_equal(mapped, start);
    return find_records(start, 1).stack_id;
}

static void random_calls_leave_each_page_with_the_stack_that_mapped_it(void **state)
{
    char *area = map_pages(NULL, AREA_PAGES);
    int file = open("Makefile", O_RDONLY);
    uint32_t model[AREA_PAGES];
    for (size_t i = 0; i < AREA_PAGES; i++)
        model[i] = find_records(area, 1).stack_id;
    size_t moves = 0;
    for (uint64_t seed = 1, step = 0; step < STEPS; step++) {
        size_t first = next_random(&seed) % (AREA_PAGES - 8), count = 1 + next_random(&seed) % 8;
        size_t to = next_random(&seed) % (AREA_PAGES - 8), new_count = 1 + next_random(&seed) % 8;
        uint64_t call = next_random(&seed) % 7;
        uint32_t id = 0, old[8];
        char *start = area + first * PAGE;
        memcpy(old, &model[first], sizeof old);
        if (call < SITES) {
            assert_int_not_equal(id = map_at_site(start, count, call), 0);
        } else if (call == 3) {
            assert_int_equal(munmap(start, count * PAGE - 1), 0);
        } else if (call == 4) {
            assert_ptr_equal(mmap(start, count * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0),
                             start);
        } else if (is_emulated() || (to < first + count && first < to + new_count) ||
                   find_records(start, count * PAGE).bytes != count * PAGE ||
                   mremap(start, count * PAGE, new_count * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                          area + to * PAGE) == MAP_FAILED) {
            continue;
        } else {
            for (size_t i = 0; i < new_count; i++)
                model[to + i] = old[LESSER(i, count - 1)];
            moves++;
        }
        for (size_t i = 0; i < count; i++)
            model[first + i] = id;
        for (size_t i = 0; i < AREA_PAGES; i++) {
            struct finding found = find_records(area + i * PAGE, PAGE);
            assert_int_equal(found.stack_id, model[i]);
            assert_int_equal(found.records, model[i] != 0);
        }
    }
    assert_true(moves > 50 || is_emulated());
    munmap(area, AREA_PAGES * PAGE);
    assert_int_equal(find_records(area, AREA_PAGES * PAGE).records, 0);
    close(file);
}

static void a_mapping_that_is_resized_stays_one_with_its_stack(void **state)
{
    char *start = map_pages(NULL, 4);
    uint32_t id = find_records(start, 1).stack_id;
    static const size_t sizes[] = { 4, 2, 3, 5000, 1 };
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        start = mremap(start, sizes[i - 1] * PAGE, sizes[i] * PAGE, MREMAP_MAYMOVE);
        struct finding found = find_records(NULL, SIZE_MAX);
        assert_int_equal(found.records, 1);
        assert_int_equal(found.bytes, sizes[i] * PAGE);
        assert_int_equal(find_records(start, 1).stack_id, id);
    }
    munmap(start, PAGE);
}

static void failures_change_nothing_and_successes_keep_errno(void **state)
{
    errno = EDOM;
    char *start = map_pages(NULL, 4);
    assert_int_equal(munmap(start + 3 * PAGE, PAGE), 0);
    assert_ptr_equal(mremap(start, 3 * PAGE, 2 * PAGE, 0), start);
    assert_int_equal(errno, EDOM);
    assert_true(map_pages(start, 0) == MAP_FAILED && errno == EINVAL);
    assert_true(munmap(start + 1, PAGE) == -1 && munmap(start, 0) == -1);
    assert_true(munmap(start, (size_t)1 << 62) == -1 && errno == EINVAL);
    assert_true(mremap(start, 2 * PAGE, PAGE, MREMAP_FIXED, start) == MAP_FAILED);
    assert_int_equal(find_records(NULL, SIZE_MAX).records, 1);
    assert_int_equal(find_records(NULL, SIZE_MAX).bytes, 2 * PAGE);
    munmap(start, 2 * PAGE);
    assert_int_equal(find_records(NULL, SIZE_MAX).records, 0);
}

static void with_sampling_off_only_the_ends_of_mappings_are_followed(void **state)
{
    char *start = map_pages(NULL, 3);
    profalloc_disable();
    map_pages(start, 1);
    profalloc_enable();
    profalloc_set_sample_rate(0);
    map_pages(start + PAGE, 1);
    assert_int_equal(find_records(start, 3 * PAGE).bytes, PAGE);
    munmap(start, 3 * PAGE);
    assert_int_equal(find_records(start, 3 * PAGE).bytes, 0);
    profalloc_set_sample_rate(MIB);
}

static void map_into_a_gap_with_no_metadata_left(void)
{
    char *gap = map_pages(NULL, 1024);
    munmap(gap, 1024 * PAGE);
    pfa_metadata_is_frozen = true;
    while (pfa_metadata_allocate(KIB, 1)) {
    }
    pfa_metadata_is_frozen = false;
    const void *newest_block = pfa_metadata_blocks;
    assert_ptr_equal(map_pages(gap, 1), gap);
    assert_ptr_equal(pfa_metadata_blocks, newest_block);
    assert_int_equal(find_records(map_pages(NULL, 1), 1).records, 1);
    assert_ptr_not_equal(pfa_metadata_blocks, newest_block);
}

static void nothing_of_ours_is_mapped_while_the_program_fills_a_gap(void **state)
{
    RUN_OK(.function = map_into_a_gap_with_no_metadata_left);
}

static void the_records_are_bounded_and_given_back(void **state)
{
    /* The table does not mind that nothing is mapped there. */
    const uintptr_t base = (uintptr_t)1 << 62, size = 4 * PAGE;
    for (uintptr_t i = 0; i < MOST_MAPPINGS + 10; i++)
        pfa_mappings_add(base + i * size, base + (i + 1) * size, __builtin_return_address(0));
    assert_int_equal(find_records(NULL, SIZE_MAX).records, MOST_MAPPINGS);
    pfa_mappings_drop(pfa_mappings_take(base + PAGE, base + 2 * PAGE));
    assert_int_equal(find_records((void *)base, size).bytes, 3 * PAGE);
    size_t full = pfa_metadata_resident_bytes();
    pfa_mappings_drop(pfa_mappings_take(base, UINTPTR_MAX));
    assert_int_equal(find_records(NULL, SIZE_MAX).records, 0);
    /* qemu's mincore answers in the host's pages, whatever size it emulates. */
    if (pfa_os_can_purge() && !is_emulated())
        assert_true(pfa_metadata_resident_bytes() + 6 * MIB < full);
}

static uint32_t new_stack(uint64_t frame)
{
    return pfa_stack_intern(&frame, 1, STACK_WHOLE, &(bool){ false });
}

static void stacks_are_kept_while_mapped_and_bounded_in_number(void **state)
{
    char *start = map_pages(NULL, 1);
    uint32_t mapped = find_records(start, 1).stack_id, first = new_stack(1);
    for (uint64_t frame = 1; frame <= 2 * MOST_MAPPING_STACKS; frame++)
        pfa_mapping_stack_release(pfa_mapping_stack_hold(new_stack(frame)));
    assert_null(pfa_stack_by_id(first));
    assert_non_null(pfa_stack_by_id(mapped));

    size_t kept = 0;
    for (uint64_t frame = 1; frame <= 2 * MOST_MAPPING_STACKS; frame++) {
        uint32_t id = new_stack(frame << 20);
        bool is_kept = pfa_mapping_stack_hold(id) == id;
        assert_int_equal(pfa_stack_by_id(id) != NULL, is_kept);
        kept += is_kept;
    }
    assert_int_equal(kept, MOST_MAPPING_STACKS - 1);
    assert_int_equal(find_records(map_pages(NULL, 1), 1).stack_id, LOST_STACK_ID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_leave_each_page_with_the_stack_that_mapped_it),
        cmocka_unit_test(a_mapping_that_is_resized_stays_one_with_its_stack),
        cmocka_unit_test(failures_change_nothing_and_successes_keep_errno),
        cmocka_unit_test(with_sampling_off_only_the_ends_of_mappings_are_followed),
        cmocka_unit_test(nothing_of_ours_is_mapped_while_the_program_fills_a_gap),
        cmocka_unit_test(the_records_are_bounded_and_given_back),
        cmocka_unit_test(stacks_are_kept_while_mapped_and_bounded_in_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
