/* Housekeeping under a clock of the test's own, on which each purged page takes a fixed time. */
#include "alloc/heap/upkeep.h"
#include "alloc/pages/purge.h"
#include "profalloc.h"
#include "test/support/every_system_call.h"
#include "test/support/support.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { COUNT = 1 << 16, SIZE = 4096, NANOSECONDS_PER_PAGE = 500, NANOSECONDS_PER_CALL = 2000 };

/* Volatile, because libc declares that malloc calls back into no file. */
static volatile uint64_t now = (uint64_t)1000 * NANOSECONDS_PER_SECOND, longest_call;
static volatile size_t purged_bytes;
static void *blocks[COUNT];

unsigned long __getauxval(unsigned long type);

/* Without a vDSO the library asks for the time by a system call. */
unsigned long getauxval(unsigned long type)
{
    return type == AT_SYSINFO_EHDR ? 0 : __getauxval(type);
}

long pfa_system_call(long number, const long arguments[6])
{
    if (number == SYS_clock_gettime && arguments[0] >= 0) {
        *(struct timespec *)arguments[1] =
            (struct timespec){ (time_t)(now / NANOSECONDS_PER_SECOND),
                               (long)(now % NANOSECONDS_PER_SECOND) };
        return 0;
    }
    if (number == SYS_futex && arguments[1] == FUTEX_WAIT_PRIVATE)
        fail_msg("it waits for a lock");
    if (number == SYS_madvise && arguments[2] == MADV_DONTNEED) {
        purged_bytes += (size_t)arguments[1];
        now += NANOSECONDS_PER_CALL + (size_t)arguments[1] / SMALLEST_PAGE * NANOSECONDS_PER_PAGE;
    }
    return enter_kernel(number, arguments);
}

#define TIMED(call)                                        \
    do {                                                   \
        uint64_t began = now;                              \
        call;                                              \
        longest_call = GREATER(longest_call, now - began); \
    } while (0)

static void allocate_lightly_for_three_seconds(void)
{
    for (int i = 0; i < 3000; i++) {
        void *block;
        TIMED(block = malloc(40));
        TIMED(free(block));
        now += NANOSECONDS_PER_MILLISECOND;
    }
}

/* Frees `freed` of every `period` blocks, and expects nearly all of those bytes to go. */
static void check_burst(size_t freed, size_t period)
{
    profalloc_set_sample_rate(0);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = malloc(SIZE);
    longest_call = purged_bytes = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (i % period < freed) {
            TIMED(free(blocks[i]));
            blocks[i] = NULL;
        }
    }
    allocate_lightly_for_three_seconds();
    assert_in_range(longest_call, 1, NANOSECONDS_PER_MILLISECOND);
    assert_true(purged_bytes >= COUNT / period * freed * SIZE / 10 * 9);
    for (size_t i = 0; i < COUNT; i++)
        free(blocks[i]);
    pfa_return_memory();
}

static void empty_slabs_go_back_in_steps_of_under_a_millisecond(void **state)
{
    check_burst(COUNT / 4, COUNT);
    check_burst(COUNT, COUNT);
}

static void so_do_the_pages_between_survivors(void **state)
{
    if (pfa_os_page_size() > SIZE)
        skip();
    check_burst(1, 2);
}

enum { TEMPORARIES = 2048 };

static void serve_request(void **temporaries)
{
    void *buffer = malloc(8 * MIB);
    for (size_t i = 0; i < TEMPORARIES; i++)
        temporaries[i] = temporaries[i] ? temporaries[i] : malloc(SIZE);
    for (size_t i = 0; i < TEMPORARIES; i++) {
        if (i % 16 != 0) {
            free(temporaries[i]);
            temporaries[i] = NULL;
        }
    }
    free(buffer);
}

/* As a cache does that has evicted every other entry. */
static void free_bytes_that_cannot_go_do_not_make_a_service_purge_for_ever(void **state)
{
    static void *entries[600000], *temporaries[TEMPORARIES];
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        entries[i] = malloc(400);
    for (size_t i = 0; i < COUNT_OF(entries); i += 2)
        free(entries[i]);
    for (int request = 0; request < 20; request++) {
        purged_bytes = request == 10 ? 0 : purged_bytes;
        serve_request(temporaries);
    }
    assert_in_range(purged_bytes, 0, MIB);
    for (size_t i = 1; i < COUNT_OF(entries); i += 2)
        free(entries[i]);
    for (size_t i = 0; i < TEMPORARIES; i++)
        free(temporaries[i]);
    pfa_return_memory();
}

static void a_large_free_pays_for_about_as_much_memory(void **state)
{
    enum { THINNED = 14000, LARGE = 8 };
    for (size_t i = 0; i < THINNED + LARGE; i++)
        blocks[i] = malloc(i < THINNED ? SIZE : 4 * MIB);
    for (size_t i = 0; i < THINNED; i++)
        free(i % 16 != 0 ? blocks[i] : NULL);
    for (size_t i = THINNED; i < THINNED + LARGE; i++) {
        purged_bytes = 0;
        free(blocks[i]);
        assert_in_range(purged_bytes, 0, 12 * MIB);
    }
    for (size_t i = 0; i < THINNED; i += 16)
        free(blocks[i]);
    pfa_return_memory();
}

static void a_clock_that_steps_back_stalls_nothing(void **state)
{
    now -= (uint64_t)500 * NANOSECONDS_PER_SECOND;
    check_burst(COUNT / 8, COUNT);
}

/* As if their holders had a low priority, and did not get to run. */
static void housekeeping_passes_over_the_locks_that_others_hold(void **state)
{
    struct rack *other = &pfa_racks[1];
    struct lock *locks[] = { &other->lock, &pfa_segments.lock, &pfa_slab_pool.lock };
    pfa_racks_in_use = 2;
    allocate_lightly_for_three_seconds();
    for (size_t i = 0; i < COUNT_OF(locks); i++) {
        for (size_t at = 0; at < COUNT / 8; at++)
            blocks[at] = malloc(SIZE);
        for (size_t at = 0; at < COUNT / 8; at++)
            free(at % 16 != 0 ? blocks[at] : NULL);
        other->cached_bytes = other->reserved_cache = UNIT_SIZE;
        locks[i]->state = LOCK_HELD;
        allocate_lightly_for_three_seconds();
        locks[i]->state = LOCK_FREE;
        other->cached_bytes = other->reserved_cache = 0;
    }
    purged_bytes = 0;
    allocate_lightly_for_three_seconds();
    assert_true(purged_bytes >= COUNT / 8 * SIZE / 2 || pfa_os_page_size() > SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_slabs_go_back_in_steps_of_under_a_millisecond),
        cmocka_unit_test(so_do_the_pages_between_survivors),
        cmocka_unit_test(a_large_free_pays_for_about_as_much_memory),
        cmocka_unit_test(free_bytes_that_cannot_go_do_not_make_a_service_purge_for_ever),
        cmocka_unit_test(a_clock_that_steps_back_stalls_nothing),
        cmocka_unit_test(housekeeping_passes_over_the_locks_that_others_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
