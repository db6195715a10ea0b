/* Takes a census: the heap, then the accounts, so that all that is live has been allocated. */
#include "profile/inspect/census/steps.h"
#include "profile/record/tags.h"
#include "profile/record/timeline.h"

#include <string.h>
#include <time.h>

/* Keeps the time of every point in range. */
#define LONGEST_SPACING ((uint64_t)1 << 53)

enum {
    LONGEST_COMMAND = 4096,
    TIMELINE_ATTEMPTS = 4,
    /* A mark that overlaps the census spoils the since-mark figures. */
    MARK_ATTEMPTS = 3,
    MARK_PAUSE = 50, /* in milliseconds */
};

void pfa_census_pause(unsigned milliseconds)
{
    nanosleep(&(struct timespec){ .tv_nsec = (long)milliseconds * NANOSECONDS_PER_MILLISECOND },
              NULL);
}

static bool read_timeline(struct census *census)
{
    struct target *target = census->target;
    struct timeline *timeline = &census->timeline;
    uint64_t spacing = 0;
    /* The points move when the spacing doubles. */
    for (int attempt = 0; attempt < TIMELINE_ATTEMPTS; attempt++) {
        if (!READ_RECORD(target, FACT_TIMELINE, target->root.timeline, timeline) ||
            !pfa_read_field(target, (uintptr_t)target->root.timeline, FACT_TIMELINE_SPACING,
                            &spacing))
            return false;
        if (spacing == timeline->spacing && timeline->count < TIMELINE_POINTS)
            break;
    }
    if (timeline->count >= TIMELINE_POINTS || timeline->spacing > LONGEST_SPACING)
        timeline->count = timeline->spacing = 0;
    if (timeline->count != 0)
        note_time(census, census->origin + (timeline->count - 1) * timeline->spacing);
    return true;
}

/* Before the accounts: each one's figure at this peak is then either saved or still current. */
static bool read_peak(struct census *census)
{
    struct peak_record record;
    if (!READ_RECORD(census->target, FACT_PEAK, census->target->root.peak, &record))
        return false;
    census->peak = pfa_peak_read(&record);
    census->peak.bytes = LESSER(census->peak.bytes, INT64_MAX);
    note_time(census, census->peak.time);
    return true;
}

static bool read_sampling(struct census *census)
{
    struct target *target = census->target;
    struct sampling_rate rate;
    if (!READ_RECORD(target, FACT_RATE, target->root.sampling_rate, &rate) ||
        !READ_RECORD(target, FACT_SAMPLING, target->root.sampling_history, &census->sampling))
        return false;
    tidy_flag(&rate.is_widening);
    tidy_flag(&census->sampling.has_estimates);
    tidy_flag(&census->sampling.has_gaps);
    census->sample_rate = current_rate(&rate);
    return true;
}

/* The arguments, joined by spaces. */
static void read_command(struct census *census)
{
    struct target *target = census->target;
    char *command = ARENA_NEW(&census->arena, char, LONGEST_COMMAND);
    if (!command)
        return;
    uint64_t arguments = (uintptr_t)target->root.arguments;
    size_t length = LESSER((uintptr_t)target->root.arguments_end - arguments, LONGEST_COMMAND - 1);
    if (target->kind != TARGET_CORE)
        length = pfa_target_read_proc(target, "cmdline", command, LONGEST_COMMAND);
    else if (!target_read(target, arguments, command, length))
        length = 0;
    while (length != 0 && (command[length - 1] == '\0' || command[length - 1] == ' '))
        length--;
    command[length] = '\0';
    for (size_t i = 0; i < length; i++) {
        if (command[i] == '\0')
            command[i] = ' ';
    }
    census->command = command;
}

static void read_tag_name(struct census *census, uint16_t id)
{
    struct target *target = census->target;
    if (id == NO_TAG || pfa_map_get(&census->tag_names, id))
        return;
    uint64_t tag = 0;
    target_read(target, (uintptr_t)target->root.tags + id * sizeof tag, &tag, sizeof tag);
    const char *name =
        tag ? pfa_target_text(target, &census->arena,
                              tag + described(target, FACT_BYTES_BEFORE_TAG_NAME), LONGEST_TAG)
            : NULL;
    pfa_map_put(&census->arena, &census->tag_names, id, (char *)(name ? name : OVERFLOW_TAG_NAME));
}

/* Brings the running threads' names up to date, and finds those that ended without notice. */
static void ask_threads(struct census *census)
{
    for (size_t i = 0; i < census->history.threads.count; i++) {
        struct thread_identity *thread = census->history.threads.items[i];
        if (!thread->has_ended && thread->system_id != 0)
            thread->has_ended = census->target->ask_thread(census->target, thread->system_id,
                                                           thread->name) == THREAD_IS_GONE;
    }
}

/* The clock may have been set since the start, so where there is one it says the date. */
static uint64_t find_start_date(const struct census *census)
{
    struct target *target = census->target;
    struct timespec date = { 0 };
    if (target->kind == TARGET_CORE)
        return LESSER(target->root.start_date, (uint64_t)1 << 62);
    clock_gettime(CLOCK_REALTIME, &date);
    uint64_t today = (uint64_t)date.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)date.tv_nsec;
    uint64_t elapsed = census_elapsed(census, target->now(target));
    return today - LESSER(elapsed, today);
}

/* A sample is in its account a moment before it is in the peak. */
static uint64_t bytes_ahead_of_first_peak(const struct census *census)
{
    uint64_t bytes = 0;
    if (census->peak.bytes != 0 || census->peak.is_counted)
        return 0;
    for (size_t i = 0; i < census->history.accounts.count; i++) {
        const struct account *account = census->history.accounts.items[i];
        bytes += LOAD(account->allocated.bytes);
    }
    return LESSER(bytes, INT64_MAX);
}

/* A peak that is a moment old still is one, unless the first sample came since. */
static bool read_peak_and_history(struct census *census, bool is_held)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!read_peak(census) || !pfa_census_read_history(census, is_held))
            return false;
        if (bytes_ahead_of_first_peak(census) == 0)
            return true;
    }
    /* Its thread stands still halfway. */
    census->peak.live = census->peak.bytes = bytes_ahead_of_first_peak(census);
    return true;
}

/* Returns false on a failure. */
static bool try_records(struct census *census, bool is_held, bool *has_kept_mark)
{
    struct target *target = census->target;
    struct mark before, after;
    if (!READ_RECORD(target, FACT_MARK, target->root.mark, &before))
        return false;
    census->live_sums = (struct map){ 0 };
    census->own_ranges = census->stack_sums = (struct list){ 0 };
    census->live_usable_bytes = census->live_chunks = 0;
    memset(census->strata, 0, sizeof census->strata);
    census->now = census->origin + census_elapsed(census, target->now(target));
    census->mark_time = LOAD(before.time);
    note_time(census, census->mark_time);
    if ((census->scope != SNAPSHOT_THREADS && !pfa_census_read_heap(census)) ||
        !read_peak_and_history(census, is_held) ||
        !READ_RECORD(target, FACT_MARK, target->root.mark, &after))
        return false;
    *has_kept_mark = LOAD(before.sequence) == LOAD(after.sequence) && LOAD(after.sequence) % 2 == 0;
    return true;
}

/* The calling process takes its second try between marks. An observer is told everything once. */
static bool read_records(struct census *census)
{
    struct target *target = census->target;
    census->sums_by_stack =
        census->scope == SNAPSHOT_LIVE && read_sampling(census) && !census->sampling.has_estimates;
    bool has_kept_mark = false, is_read = try_records(census, false, &has_kept_mark);
    if (census->scope != SNAPSHOT_FULL || census->observer || target->kind == TARGET_CORE)
        return is_read;
    for (int attempt = 1; is_read && !has_kept_mark && attempt < MARK_ATTEMPTS; attempt++) {
        if (!target->hold)
            pfa_census_pause(MARK_PAUSE);
        target_hold(target, HOLD_HISTORY, true);
        is_read = try_records(census, target->hold != NULL, &has_kept_mark);
        target_hold(target, HOLD_HISTORY, false);
    }
    return is_read;
}

bool pfa_census_take(struct census *census)
{
    struct target *target = census->target;
    pfa_census_read_faults(census);
    bool is_read = TARGET_COPY(target, target->root.time_origin, &census->origin) &&
                   census->origin <= INT64_MAX && read_records(census);
    census->arena.has_failed |= census->sums_arena.has_failed || census->live_sums_arena.has_failed;
    census->live_sums = (struct map){ 0 };
    pfa_arena_free(&census->live_sums_arena);
    if (!is_read || !read_timeline(census) || !read_sampling(census) ||
        !pfa_census_show_kept_pointers(census))
        return false;
    for (size_t i = 0; i < census->history.accounts.count; i++)
        read_tag_name(census, account_key(census->history.accounts.items[i]).tag);
    for (size_t i = 0; i < census->faults.count; i++)
        note_time(census, ((const struct fault_record *)census->faults.items[i])->accessed.time);
    ask_threads(census);
    read_command(census);
    census->start_date = find_start_date(census);
    return !census->arena.has_failed;
}

void pfa_census_free(struct census *census)
{
    pfa_census_free_history(&census->history);
    pfa_arena_free(&census->sums_arena);
    pfa_arena_free(&census->arena);
}
