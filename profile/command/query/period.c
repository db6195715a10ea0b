/* Only the latest of the readings along the way is kept, and it is used only after a death. */
#include "profile/command/query/query.h"

#include "alloc/base/os.h"
#include "profile/command/host/watch.h"
#include "profile/report/text/figures.h"
#include "profile/runtime/options/values.h"

#include <signal.h>
#include <stdio.h>

#define CLEAR_LINE "\r\033[K"

struct watched {
    struct period_readings *readings;
    struct watch watch;
    const struct profalloc_snapshot *latest;
    struct arena latest_arena;
    uint64_t stack_start; /* a reading after an exec is of another program */
    bool has_ended;
};

struct period {
    struct watched *items;
    size_t count, running_count;
    uint64_t start, length;
    bool shows_progress;
};

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal)
{
    is_interrupted = signal;
}

uint64_t parse_period(const char *argument)
{
    uint64_t period;
    char *text = checked(strdup(argument));
    if (!pfa_parse_duration(pfa_trim(text), &period) || period == 0)
        GIVE_UP("bad --for \"", argument, "\": expected a time such as 30s, 10m or 1h30m");
    free(text);
    return period;
}

static double seconds_in(uint64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS_PER_SECOND;
}

static void show_progress(const struct period *period, uint64_t now)
{
    double resident = 0, change = 0;
    for (const struct watched *item = period->items; item < period->items + period->count; item++) {
        resident += (double)item->watch.process.resident;
        change -= (double)item->readings->first->memory->resident;
    }
    change += resident;
    (void)fprintf(stderr, CLEAR_LINE "%s of %s: RSS %s (%s%s). Ctrl-C reports now.",
                  DURATION(seconds_in(now - period->start)), DURATION(seconds_in(period->length)),
                  HUMAN_SIZE(resident), change >= 0 ? "+" : "", HUMAN_SIZE(change));
}

static void clear_progress(const struct period *period)
{
    if (period->shows_progress)
        (void)fputs(CLEAR_LINE, stderr);
}

static void read_again(struct watched *item)
{
    struct arena arena = { 0 };
    struct problem problem;
    const struct profalloc_snapshot *snapshot = read_watched(&item->watch, &arena, &problem);
    if (!snapshot || item->watch.process.stack_start != item->stack_start) {
        profalloc_free_snapshot(snapshot);
        pfa_arena_free(&arena);
        return;
    }
    profalloc_free_snapshot(item->latest);
    pfa_arena_free(&item->latest_arena);
    item->latest = snapshot;
    item->latest_arena = arena;
}

static void note_ending(struct period *period, struct watched *item, struct arena *arena)
{
    item->has_ended = true;
    period->running_count--;
    item->readings->last = item->latest ? item->latest : item->readings->first;
    struct profalloc_host *host = host_of(item->readings->last, arena);
    host->has_ended = true;
    host->was_killed = claim_kill(item->watch.kills);
    clear_progress(period);
    TELL("process ", WHOLE(item->watch.process.id),
         host->was_killed ? " was killed for memory" : " ended", " after ",
         DURATION(seconds_in(pfa_os_time() - period->start)), "; its growth is that until then");
}

/* Returns when the next look is due. */
static uint64_t look_at_each(struct period *period, struct arena *arena)
{
    uint64_t next = UINT64_MAX;
    for (struct watched *item = period->items; item < period->items + period->count; item++) {
        if (item->has_ended)
            continue;
        enum watch_news news = look_at(&item->watch, pfa_os_time());
        if (news == WATCH_HAS_ENDED)
            note_ending(period, item, arena);
        else if (news == WATCH_IS_DUE)
            read_again(item);
        next = LESSER(next, item->watch.next_look);
    }
    return next;
}

static void wait_out(struct period *period, struct arena *arena)
{
    uint64_t next_progress = 0;
    for (;;) {
        uint64_t next = look_at_each(period, arena), now = pfa_os_time();
        if (period->running_count == 0 || is_interrupted || now - period->start >= period->length)
            break;
        if (period->shows_progress && now >= next_progress) {
            show_progress(period, now);
            next_progress = now + NANOSECONDS_PER_SECOND;
        }
        sleep_until(period->start + LESSER(next - period->start, period->length));
    }
    clear_progress(period);
}

struct period_readings *watch_period(const char *source, uint64_t nanoseconds, size_t *count,
                                     struct arena *arena)
{
    struct list chosen = { 0 };
    choose_processes(source, &chosen, arena);
    struct period period = { .items = checked(ARENA_NEW(arena, struct watched, chosen.count)),
                             .count = *count = chosen.count,
                             .running_count = chosen.count,
                             .length = nanoseconds,
                             .shows_progress = isatty(STDERR_FILENO) };
    struct period_readings *all = checked(ARENA_NEW(arena, struct period_readings, *count));
    period.start = pfa_os_time();
    for (size_t i = 0; i < *count; i++) {
        const struct listed_process *process = chosen.items[i];
        struct problem problem;
        open_watch(&period.items[i].watch, process);
        all[i] = (struct period_readings){ read_watched(&period.items[i].watch, arena, &problem),
                                           NULL, process };
        if (!all[i].first)
            GIVE_UP("cannot read process ", WHOLE(process->id), ": ", problem.text);
        period.items[i].readings = &all[i];
        period.items[i].stack_start = period.items[i].watch.process.stack_start;
    }
    /* A second Ctrl-C ends the command, as does one while the report is being made. */
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){ .sa_handler = interrupt }, &before);
    TELL("read process ", source, "; reading it again in ", DURATION(seconds_in(nanoseconds)));
    wait_out(&period, arena);
    sigaction(SIGINT, &before, NULL);
    for (size_t i = 0; i < *count; i++) {
        struct watch *watch = &period.items[i].watch;
        if (all[i].last)
            add_lines(all[i].last, &watch->files, arena);
        close_watch(watch);
    }
    return all;
}
