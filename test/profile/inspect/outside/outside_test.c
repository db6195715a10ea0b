/* Snapshots name the program's own mappings, and split what is outside the heap. */
#include "alloc/base/os.h"
#include "profalloc.h"
#include "profile/inspect/outside/outside.h"
#include "profile/record/mappings/mapping_table.h"
#include "test/support/support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARENA BUILT("test/profile/inspect/outside/programs/arena")
#define GIB (1024 * MIB)
/* What a snapshot itself and the kernel's approximate counters may add or take. */
#define assert_near(bytes, expected) \
    assert_in_range((bytes) + 3 * MIB, expected, (expected) + 6 * MIB)

/* Returns the report, from its mapping sites on. */
static const char *check_arenas(struct command command)
{
    command.environment[0] = formatted("PROFALLOC_OUTPUT=%s", scratch_path("arena.json"));
    command.environment[1] = "PROFALLOC_SYMBOLIZER=none";
    run_command_ok(&command);
    const char *sites = strstr(read_file(scratch_path("arena.json"), NULL), "\"mapping_sites\"");
    assert_contains(sites, "[{\"function\":\"map_arena\",\"file\":null,\"line\":0,"
                           "\"mapped\":8388608,\"resident\":3145728,\"count\":1,");
    assert_contains(sites, "\"map_early\",\"file\":null,\"line\":0,\"mapped\":1048576,");
    unlink(scratch_path("arena.json"));
    return sites;
}

static void arenas_have_sites_however_the_library_comes_in(void **state)
{
    check_arenas((struct command){ .program = ARENA, .preload = true });
    check_arenas((struct command){ .program = ARENA ".linked" });
    check_arenas((struct command){ .program = ARENA ".static" });
}

static void a_later_munmap_is_called_and_a_mapping_that_races_with_it_is_kept(void **state)
{
    if (is_emulated())
        skip();
    const char *preload = formatted("LD_PRELOAD=%s %s", BUILT("libprofalloc.so"),
                                    BUILT("test/profile/inspect/outside/plugins/tracer.so"));
    assert_contains(
        check_arenas((struct command){ .program = ARENA, .environment = { [2] = preload } }),
        "\"map_again\",\"file\":null,\"line\":0,\"mapped\":1048576,");
}

FAST_PATH char *map_and_fill(char *wanted, size_t size, size_t filled, int flags)
{
    char *start = mmap(wanted, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(start, MAP_FAILED);
    madvise(start, size, MADV_NOHUGEPAGE);
    return memset(start, 1, filled);
}

static void assert_site(const struct profalloc_mapping_site *site, uint64_t mapped,
                        uint64_t resident, uint64_t count)
{
    assert_int_equal(site->mapped, mapped);
    assert_int_equal(site->resident, resident);
    assert_int_equal(site->count, count);
}

static void sum_neighbours(void)
{
    char *area = map_and_fill(NULL, 16 * MIB, 0, MAP_PRIVATE);
    for (volatile size_t i = 0; i < 3; i++)
        map_and_fill(area + (i + 1) * 2 * MIB, 2 * MIB, MIB, MAP_PRIVATE | MAP_FIXED);
    map_and_fill(NULL, 4 * MIB, 2 * MIB, MAP_SHARED);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    assert_int_equal(snapshot->mapping_site_count, 3);
    assert_site(snapshot->mapping_sites[0], 6 * MIB, 3 * MIB, 3);
    assert_site(snapshot->mapping_sites[1], 4 * MIB, 2 * MIB, 1);
    assert_site(snapshot->mapping_sites[2], 10 * MIB, 0, 2);
    assert_int_equal(snapshot->mapping_sites[2]->index, 2);
    assert_true(snapshot->total->live.bytes < MIB);
}

static void mappings_that_the_kernel_joins_keep_their_own_figures(void **state)
{
    RUN_OK(.function = sum_neighbours);
}

static void leave_stale_records(void)
{
    char *gone = map_and_fill(NULL, 4 * MIB, 4 * MIB, MAP_PRIVATE);
    syscall(SYS_munmap, gone, MIB);
    syscall(SYS_mmap, gone + MIB, MIB, PROT_READ, MAP_PRIVATE | MAP_FIXED,
            open("Makefile", O_RDONLY), 0);
    /* As if the allocator had been given addresses that were unmapped in that way. */
    for (size_t size = 4 * MIB; size <= 64 * MIB; size *= 16) {
        uintptr_t chunk = align_up((uintptr_t)malloc(size), MIB);
        pfa_mappings_add(chunk, chunk + MIB, __builtin_return_address(0));
    }
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    assert_int_equal(snapshot->mapping_site_count, 1);
    assert_site(snapshot->mapping_sites[0], 2 * MIB, 2 * MIB, 1);
}

static void what_was_unmapped_behind_our_back_is_left_out(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.function = leave_stale_records);
}

static size_t (*own_resident)(struct target *target, uint64_t start, size_t size);
static uint64_t asked_bytes;

static size_t count_asked(struct target *target, uint64_t start, size_t size)
{
    asked_bytes += size;
    return own_resident(target, start, size);
}

static void add_record(struct outside *outside, const char *start, size_t size, uint32_t id)
{
    struct mapping_record record = {
        .generation = id, .stack_id = id, .start = (uintptr_t)start, .end = (uintptr_t)start + size
    };
    pfa_outside_add_record(outside, &record, &record);
}

static void a_vast_mapping_is_not_asked_about_page_by_page(void **state)
{
    char *vast = mmap(NULL, 64 * GIB, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (vast == MAP_FAILED || is_emulated())
        skip();
    madvise(vast, 64 * GIB, MADV_NOHUGEPAGE);
    memset(vast + MIB, 1, MIB);
    memset(vast + 40 * GIB, 1, 2 * MIB);
    struct target target;
    pfa_open_self(&target);
    own_resident = target.resident;
    target.resident = count_asked;
    struct outside outside = { .target = &target, .arena = &target.arena };
    /* The later of two records that overlap is right. */
    add_record(&outside, vast + 2 * MIB, 64 * GIB - 2 * MIB, 7);
    add_record(&outside, vast, 4 * MIB, 8);
    pfa_outside_sum_sites(&outside);
    assert_int_equal(outside.sites.count, 2);
    assert_site(outside.sites.items[0], 64 * GIB - 4 * MIB, 2 * MIB, 1);
    assert_site(outside.sites.items[1], 4 * MIB, MIB, 1);
    assert_true(asked_bytes < GIB);
    pfa_arena_free(&target.arena);
    munmap(vast, 64 * GIB);
}

static void fill_one_of_two_vast_neighbours(void)
{
    char *both = map_and_fill(NULL, 40 * GIB, 0, MAP_PRIVATE | MAP_NORESERVE);
    map_and_fill(both, 20 * GIB, 4 * MIB, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    assert_int_equal(snapshot->mapping_site_count, 2);
    assert_site(snapshot->mapping_sites[0], 20 * GIB, 4 * MIB, 1);
    assert_site(snapshot->mapping_sites[1], 20 * GIB, 0, 1);
}

static void vast_mappings_that_the_kernel_joins_keep_their_own_figures(void **state)
{
    char *room = mmap(NULL, 40 * GIB, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED || munmap(room, 40 * GIB) != 0 || is_emulated())
        skip();
    RUN_OK(.function = fill_one_of_two_vast_neighbours);
}

static pthread_barrier_t filled;

static void *fill_stack(void *unused)
{
    char bytes[4 * MIB];
    explicit_bzero(bytes, sizeof bytes);
    pthread_barrier_wait(&filled);
    pause();
    return NULL;
}

static void start_filling_thread(void *(*fill)(void *), void *stack)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * MIB);
    if (stack)
        pthread_attr_setstack(&attributes, stack, 8 * MIB);
    assert_int_equal(pthread_create(&thread, &attributes, fill, NULL), 0);
    pthread_barrier_wait(&filled);
}

static void grow_each_kind(void)
{
    const struct profalloc_memory *before = profalloc_take_snapshot()->memory;
    pthread_barrier_init(&filled, NULL, 2);
    for (int i = 0; i < 3; i++)
        start_filling_thread(fill_stack, NULL);
    start_filling_thread(fill_stack, malloc(8 * MIB));
    start_filling_thread(fill_stack, map_and_fill(NULL, 8 * MIB, 8 * MIB, MAP_PRIVATE));
    map_and_fill(NULL, 64 * MIB, 32 * MIB, MAP_PRIVATE);
    map_and_fill(NULL, 64 * MIB, 24 * MIB, MAP_SHARED);
    const struct profalloc_memory *now = profalloc_take_snapshot()->memory;
    assert_near(now->stacks - before->stacks, 12 * MIB);
    assert_near(now->shared - before->shared, 24 * MIB);
    assert_near(now->anonymous - before->anonymous, 40 * MIB);
    assert_in_range(now->files, 1, 16 * MIB);
    assert_int_equal(now->stacks + now->files + now->shared + now->anonymous, now->outside);
}

static void *fill_stack_below_a_gap(void *unused)
{
    volatile char barely_used[2 * MIB];
    barely_used[0] = 0;
    void *(*volatile never_inlined)(void *) = fill_stack;
    never_inlined(NULL);
    return (void *)(uintptr_t)barely_used[0];
}

static void grow_a_stack_with_a_gap(void)
{
    const struct profalloc_memory *before = profalloc_take_snapshot()->memory;
    pthread_barrier_init(&filled, NULL, 2);
    start_filling_thread(fill_stack_below_a_gap, NULL);
    assert_near(profalloc_take_snapshot()->memory->stacks - before->stacks, 4 * MIB);
}

static void a_stack_is_followed_past_an_array_that_is_barely_used(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.function = grow_a_stack_with_a_gap);
}

static void outside_is_split_by_kind(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.function = grow_each_kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arenas_have_sites_however_the_library_comes_in),
        cmocka_unit_test(a_later_munmap_is_called_and_a_mapping_that_races_with_it_is_kept),
        cmocka_unit_test(mappings_that_the_kernel_joins_keep_their_own_figures),
        cmocka_unit_test(what_was_unmapped_behind_our_back_is_left_out),
        cmocka_unit_test(a_vast_mapping_is_not_asked_about_page_by_page),
        cmocka_unit_test(vast_mappings_that_the_kernel_joins_keep_their_own_figures),
        cmocka_unit_test(a_stack_is_followed_past_an_array_that_is_barely_used),
        cmocka_unit_test(outside_is_split_by_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
