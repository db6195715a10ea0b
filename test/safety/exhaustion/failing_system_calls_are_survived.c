/* Each call of mmap, mremap, munmap and madvise fails in turn, alone or with all that follow.
 * Allocations then succeed or give ENOMEM, the heap stays intact, and the profile owns up to what
 * it lost. */
#include "test/safety/support.h"
#include "test/support/every_system_call.h"

#include <fcntl.h>

enum { NEVER = -1, PATH_DEPTH = 12, SMALL_BLOCKS = 200, MOST_BLOCKS = 300 };

static struct {
    bool is_known, is_lasting;
    long failing_call;
} plan;
static atomic_long calls;
/* Shared with the children. */
static bool *has_failed;

static struct block {
    void *start;
    size_t size;
} blocks[MOST_BLOCKS];
static size_t block_count;

/* The first calls come before libc has arguments or an environment. */
static void read_plan(void)
{
    char line[1024] = "";
    long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY);
    long length = syscall(SYS_read, descriptor, line, sizeof line - 1);
    syscall(SYS_close, descriptor);
    while (length > 0 && line[length - 1] != '=')
        length--;
    plan.is_known = plan.is_lasting = true;
    plan.failing_call = length > 0 ? line[length] - '0' : NEVER;
}

static bool must_fail(void)
{
    if (!plan.is_known)
        read_plan();
    long call = calls++;
    if (plan.failing_call == NEVER || call < plan.failing_call ||
        (call > plan.failing_call && !plan.is_lasting))
        return false;
    if (has_failed)
        *has_failed = true;
    return true;
}

long pfa_system_call(long number, const long arguments[6])
{
    bool is_about_memory =
        number == SYS_mmap || number == SYS_mremap || number == SYS_munmap || number == SYS_madvise;
    return is_about_memory && must_fail() ? -ENOMEM : enter_kernel(number, arguments);
}

/* Only the ends of a block are written, which keeps the many runs quick. */
static size_t marked_bytes(size_t size)
{
    return LESSER(size, 256);
}

static void check_ends(const char *start, size_t size, unsigned char mark)
{
    check_filled(start, marked_bytes(size), mark);
    check_filled(start + size - marked_bytes(size), marked_bytes(size), mark);
}

static void place(size_t index, char *start, size_t size)
{
    blocks[index] = (struct block){ start, size };
    memset(start, (int)index, marked_bytes(size));
    memset(start + size - marked_bytes(size), (int)index, marked_bytes(size));
}

static void keep(void *start, size_t size)
{
    CHECK(block_count < MOST_BLOCKS && (start || errno == ENOMEM));
    if (start)
        place(block_count++, start, size);
    errno = 0;
}

static void resize_last(size_t size)
{
    if (block_count == 0)
        return;
    size_t last = block_count - 1;
    errno = 0;
    char *moved = realloc(blocks[last].start, size);
    CHECK(moved || errno == ENOMEM);
    if (!moved)
        return;
    check_filled(moved, marked_bytes(LESSER(size, blocks[last].size)), (unsigned char)last);
    place(last, moved, size);
}

static void release_from(size_t first)
{
    while (block_count > first) {
        const struct block *block = &blocks[--block_count];
        check_ends(block->start, block->size, (unsigned char)block_count);
        errno = EDOM;
        free(block->start);
        CHECK(errno == EDOM);
    }
}

static void allocate_in_every_way(void)
{
    for (unsigned path = 0; path < SMALL_BLOCKS; path++)
        keep(malloc_by_path(16 + path * 8, path, PATH_DEPTH), 16 + path * 8);
    size_t small_count = block_count;
    for (size_t size = 40 * KIB; size <= 40 * MIB; size *= 32) {
        keep(malloc(size), size);
        release_from(small_count);
        malloc_trim(0);
        char *cleared = calloc(1, size);
        if (cleared)
            check_ends(cleared, size, 0);
        keep(cleared, size);
        /* Growth would otherwise copy 40 MiB in each of the many runs. */
        resize_last(LESSER(size, 2 * MIB));
        resize_last(size * 3);
        resize_last(size / 2);
    }
    keep(aligned_alloc(8 * MIB, 8 * MIB), 8 * MIB);
}

static void allocate_in_a_thread(void)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, call_in_thread, (void *)allocate_in_every_way);
    CHECK(error == 0 || error == EAGAIN);
    if (error == 0)
        join_thread(thread);
}

static void report_in_every_format(void)
{
    const char *formats[] = { "txt", "html", "pb.gz", "folded", "json" };
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    profalloc_mark();
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        CHECK(profalloc_dump_fd(nowhere, formats[i]) == 0 || errno == ENOMEM);
    close(nowhere);
}

static bool text_report_mentions(const char *word)
{
    char summary[4 * KIB] = "";
    int file = memfd_create("report", MFD_CLOEXEC);
    CHECK(profalloc_dump_fd(file, "txt") == 0 && pread(file, summary, sizeof summary - 1, 0) > 0);
    close(file);
    return strcasestr(summary, word) != NULL;
}

/* At rate 1, a block with no stack is a loss that must be counted. */
static void check_losses_are_reported(size_t missing)
{
    if (missing == 0)
        return;
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    CHECK(snapshot && snapshot->lost_samples + snapshot->lost_stacks >= missing);
    CHECK(snapshot->lost_samples == 0 || !snapshot->is_exact);
    profalloc_free_snapshot(snapshot);
    CHECK(text_report_mentions("lost"));
}

static bool has_no_stack(const void *block)
{
    void *frame;
    return is_rate_one() && stack_of(block, &frame, 1) == 0;
}

static void recover(void)
{
    size_t missing = 0;
    plan.failing_call = NEVER;
    for (size_t i = 0; i < block_count; i++)
        missing += has_no_stack(blocks[i].start);
    check_losses_are_reported(missing);
    churn();
    release_from(0);
}

static void (*workload)(void);
static long next_failure;

static void run_workload(void)
{
    plan.failing_call = calls + next_failure;
    workload();
    recover();
}

static void fail_each_call_of(void (*body)(void))
{
    has_failed = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    workload = body;
    /* Emulation is slow, and which call fails has nothing to do with the processor. */
    long step = is_emulated() ? 7 : 1;
    for (int lasting = 0; lasting < 2; lasting++) {
        plan.is_lasting = lasting;
        *has_failed = true;
        for (next_failure = 0; *has_failed; next_failure += step) {
            *has_failed = false;
            run_in_child(run_workload);
        }
        CHECK(next_failure > 1);
    }
}

SCENARIO(while_allocating)
{
    fail_each_call_of(allocate_in_every_way);
}

SCENARIO(while_a_new_thread_allocates)
{
    fail_each_call_of(allocate_in_a_thread);
}

SCENARIO(while_writing_each_format)
{
    keep(malloc(100), 100);
    keep(malloc(5 * MIB), 5 * MIB);
    fail_each_call_of(report_in_every_format);
}

static void restart_with_failure(void)
{
    char argument[] = "from=0";
    argument[strlen("from=")] = (char)('0' + next_failure);
    restart(argument);
}

SCENARIO(while_starting)
{
    if (scenario_argument) {
        allocate_in_every_way();
        recover();
        return;
    }
    for (next_failure = 0; next_failure <= 9; next_failure++)
        run_in_child(restart_with_failure);
}

SCENARIO_AT_RATE_ONE(a_starved_profiler_costs_no_allocation)
{
    enum { DEPTH = 16, SIZE = 16 };
    void *chain = NULL;
    size_t missing = 0;
    /* The heap has room for them all, and the profiler has not. */
    CHECK(mallopt(M_TRIM_THRESHOLD, -1));
    free(must_malloc(2 * SIZE << DEPTH));
    plan.is_lasting = true;
    plan.failing_call = calls;
    for (unsigned path = 0; path < 1U << DEPTH; path++) {
        void *block = malloc_by_path(SIZE, path, DEPTH);
        CHECK(block);
        chain_add(&chain, block);
        missing += has_no_stack(block);
    }
    plan.failing_call = NEVER;
    CHECK(missing > 0);
    check_losses_are_reported(missing);
    chain_free(&chain);
}
