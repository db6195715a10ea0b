/* What `on` covers and what it costs. The clock is the test's own: each allocation moves it on, and
 * so does each guard, so no result depends on the machine or its load. */
#include "alloc/entry/allocator.h"
#include "test/support/support.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECOND ((uint64_t)NANOSECONDS_PER_SECOND)
#define SITE(number) ((const void *)(uintptr_t)(0x400000 + 40 * (number)))
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _Exit(1)))

/* What opening or closing a slot takes on a slow machine. */
enum { GUARD_STEP = 8000, COARSE_TICK = 4000000 };

uint64_t __wrap_pfa_os_time(void);
uint64_t __wrap_pfa_os_coarse_time(void);
void __wrap_pfa_ration_charge(uint64_t began, size_t fresh_bytes);
void __real_pfa_ration_charge(uint64_t began, size_t fresh_bytes);

static uint64_t now = 1000 * SECOND, time_in_guards;

uint64_t __wrap_pfa_os_time(void)
{
    return now;
}

uint64_t __wrap_pfa_os_coarse_time(void)
{
    return now - now % COARSE_TICK;
}

void __wrap_pfa_ration_charge(uint64_t began, size_t fresh_bytes)
{
    now += GUARD_STEP;
    time_in_guards += GUARD_STEP + fresh_bytes / 2;
    __real_pfa_ration_charge(began, fresh_bytes);
}

static void start(void)
{
    REQUIRE(pfa_guards_start(&(struct guard_options){ .mode = GUARD_ON }));
}

/* The figures are for small pages, and an emulator has mappings and memory of its own. */
static void run_apart(void (*scenario)(void))
{
    if (is_emulated() || pfa_os_page_size() != SMALLEST_PAGE)
        skip();
    RUN_OK(.function = scenario);
}

/* malloc, from any site. */
static void *allocate_at(unsigned site, size_t size, uint64_t time_taken)
{
    now += time_taken;
    return allocate_small(size) ?: pfa_allocate(size, SITE(site));
}

static bool use_once(unsigned site, size_t size, uint64_t time_taken)
{
    void *chunk = allocate_at(site, size, time_taken);
    bool was_guarded = is_guarded(chunk);
    deallocate(chunk);
    return was_guarded;
}

/* With 1,200 of its objects guarded, a fault in one of each 200 is met six times. */
static void cover_rare_site(size_t size)
{
    start();
    size_t busy = 0, rare = 0;
    for (uint64_t i = 1, end = now + 10 * SECOND; now < end; i++) {
        if (i % 200 == 0)
            rare += use_once(1, size, 4000);
        else
            busy += use_once(2, 48, 4000);
    }
    fprintf(stderr, "%zu rare and %zu busy, in %.2f%% of the time\n", rare, busy,
            (double)time_in_guards / 1e8);
    REQUIRE(rare >= 1200 && rare >= busy * 3 / 4 && busy >= rare * 3 / 4);
    REQUIRE(time_in_guards < 10 * SECOND * 15 / 1000);
}

static void cover_small(void)
{
    cover_rare_site(48);
}

static void cover_large(void)
{
    cover_rare_site(100000);
}

static void a_rare_site_is_covered_like_a_busy_one_within_the_share_of_time(void **state)
{
    run_apart(cover_small);
    run_apart(cover_large);
}

static void outlast_stall(void)
{
    start();
    uint64_t began = now;
    now += 5 * SECOND;
    __real_pfa_ration_charge(began, 0);
    uint64_t resumed = now;
    while (!use_once(1, 48, 100000))
        continue;
    REQUIRE(now - resumed < SECOND);
}

static void one_stall_ends_the_guards_for_under_a_second(void **state)
{
    run_apart(outlast_stall);
}

static void *count_looks(void *looks)
{
    for (int i = 0; i < 100; i++) {
        use_once(1, 48, 100);
        *(size_t *)looks += pfa_own.fast_epoch == 0;
    }
    return NULL;
}

/* 300 threads, one after another, make 30,000 allocations in 3 ms. */
static void churn_threads(void)
{
    start();
    size_t looks = 0;
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, count_looks, &looks) == 0);
        pthread_join(thread, NULL);
    }
    fprintf(stderr, "%zu looks\n", looks);
    REQUIRE(looks > 1000 && looks < 5000);
}

static void threads_that_come_and_go_share_their_looks(void **state)
{
    run_apart(churn_threads);
}

static size_t count_mappings(void)
{
    size_t count = 0;
    for (const char *next = read_file("/proc/self/maps", NULL); *next; next++)
        count += *next == '\n';
    return count;
}

/* Thousands of sites keep what they allocate. A site that comes later and frees is still covered.
 */
static void outlast_keepers(void)
{
    start();
    size_t mappings = count_mappings(), late = 0;
    for (unsigned i = 0; i < 30000; i++)
        allocate_at(i < 20000 ? 10 + i / 10 : 5000 + i % 300, 48, 1000000);
    for (int i = 0; i < 1000; i++)
        late += use_once(1, 64, 10000000);
    fprintf(stderr, "%zu late, %zu mappings\n", late, count_mappings() - mappings);
    REQUIRE(late > 800 && count_mappings() - mappings < 3000);
}

static void chunks_that_live_for_ever_do_not_use_up_the_room(void **state)
{
    run_apart(outlast_keepers);
}

static void keep_freed_closed(void)
{
    enum { COUNT = 4000 };
    static void *chunks[COUNT];
    start();
    for (size_t i = 0; i < COUNT; i += is_guarded(chunks[i]))
        deallocate(chunks[i] = allocate_at(1, 48, 2000000));
    for (size_t i = 0; i < COUNT; i++)
        REQUIRE(pfa_os_compare_word((uintptr_t)chunks[i], 0) == EFAULT);
}

static void thousands_of_freed_chunks_stay_inaccessible(void **state)
{
    run_apart(keep_freed_closed);
}

/* Every site frees some and keeps some, so the room for the living fills, and both rings do. */
static void fill_everything(void)
{
    start();
    size_t resident = resident_bytes();
    for (unsigned i = 0; i < 9000; i++) {
        size_t size = i % 30 == 0 ? 100000 : 1000;
        char *chunk = allocate_at(i % 301, size, 5000000);
        if (!is_guarded(chunk) || size != 1000 || i % 4 != 0)
            deallocate(memset(chunk, 1, size));
    }
    fprintf(stderr, "%zu guarded, %zu KiB\n", (size_t)pfa_guard_status.guarded,
            (resident_bytes() - resident) / KIB);
    REQUIRE(pfa_guard_status.guarded > 5000 && resident_bytes() - resident < 12 * MIB);
}

static void the_memory_is_bounded(void **state)
{
    run_apart(fill_everything);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rare_site_is_covered_like_a_busy_one_within_the_share_of_time),
        cmocka_unit_test(one_stall_ends_the_guards_for_under_a_second),
        cmocka_unit_test(threads_that_come_and_go_share_their_looks),
        cmocka_unit_test(chunks_that_live_for_ever_do_not_use_up_the_room),
        cmocka_unit_test(thousands_of_freed_chunks_stay_inaccessible),
        cmocka_unit_test(the_memory_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
