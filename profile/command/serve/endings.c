/* The profiles stay on disk, and are read back when they are needed. */
#include "profile/command/serve/endings.h"

#include "profile/command/command.h"
#include "profile/command/host/facts.h"
#include "profile/command/serve/answers.h"
#include "profile/report/text/figures.h"

#include <stdatomic.h>

enum {
    MOST_RECENT = 16,
    /* A host may end hundreds of processes a second, and each could take a symbolizer. So of those
     * that were not killed, only this many at a time get lines, and only if their heap was large.
     * `report` adds the others' lines, as long as the program is at its path. */
    MOST_NAMED_AT_ONCE = 4,
    LEAST_NAMED_HEAP = 4 * MIB,
};

static struct ended_process *_Atomic handed_over;
static struct ended_process *recent;

static enum saved_kind kind_of(const struct ended_process *ended)
{
    return ended->row.was_killed ? SAVED_KILLED : SAVED_ENDED;
}

void hand_over_ending(struct ended_process *ended)
{
    close_saved(ended->stem, kind_of(ended));
    ended->next = handed_over;
    while (!atomic_compare_exchange_weak(&handed_over, &ended->next, ended))
        continue;
}

/* Returns the moment of a file that is left, the latest if it can, or else SAVED_MOMENTS. */
static enum saved_moment finish_files(const struct ended_process *ended, bool is_named)
{
    struct arena arena = { 0 };
    const struct profalloc_snapshot *finished = NULL;
    enum saved_moment left = SAVED_MOMENTS;
    for (enum saved_moment moment = 0; moment < SAVED_MOMENTS; moment++) {
        const struct profalloc_snapshot *snapshot =
            load_profile(ended->stem, kind_of(ended), moment, &arena);
        if (!snapshot)
            continue;
        /* After a kill, the two are usually one reading. */
        if (!finished || finished->time != snapshot->time) {
            struct profalloc_host *host = host_of(snapshot, &arena);
            host->has_ended = true;
            host->was_killed = ended->row.was_killed;
            if (is_named)
                add_lines(snapshot, &ended->files, &arena);
            finished = snapshot;
        }
        save_profile(finished, ended->stem, kind_of(ended), moment, NULL);
        left = LESSER(left, moment);
    }
    pfa_arena_free(&arena);
    return left;
}

static void tell_of_ending(const struct ended_process *ended, enum saved_moment left)
{
    char *path = saved_path(ended->stem, kind_of(ended), left);
    bool is_saved = left != SAVED_MOMENTS;
    TELL("process ", WHOLE((double)ended->row.process_id), " (", ended->program, ") ",
         ended->row.was_killed ? "was killed for memory" : "has ended", ", last read at ",
         HUMAN_SIZE(ended->row.resident), " of RSS: ", is_saved ? path : "no profile is left");
    free(path);
}

static void remember(struct ended_process *ended)
{
    ended->next = recent;
    recent = ended;
    struct ended_process **oldest = &recent, **oldest_unkilled = NULL;
    size_t count = 0;
    for (struct ended_process **link = &recent; *link; link = &(*link)->next, count++) {
        oldest = link;
        oldest_unkilled = (*link)->row.was_killed ? oldest_unkilled : link;
    }
    if (count <= MOST_RECENT)
        return;
    struct ended_process **link = oldest_unkilled ? oldest_unkilled : oldest, *dropped = *link;
    *link = dropped->next;
    free(dropped->stem);
    free(dropped);
}

void finish_endings(void)
{
    struct ended_process *in_order = NULL, *next;
    for (struct ended_process *ended = atomic_exchange(&handed_over, NULL); ended; ended = next) {
        next = ended->next;
        ended->next = in_order;
        in_order = ended;
    }
    size_t large_count = 0;
    for (struct ended_process *ended = in_order; ended; ended = next) {
        next = ended->next;
        bool is_named = ended->row.was_killed || (ended->highest_live >= LEAST_NAMED_HEAP &&
                                                  ++large_count <= MOST_NAMED_AT_ONCE);
        tell_of_ending(ended, finish_files(ended, is_named));
        release_files(&ended->files);
        remember(ended);
    }
}

const struct ended_process *recent_endings(void)
{
    return recent;
}

const struct profalloc_snapshot *load_last_profile(const struct ended_process *ended,
                                                   struct arena *arena)
{
    const struct profalloc_snapshot *snapshot =
        load_profile(ended->stem, kind_of(ended), SAVED_LATEST, arena);
    if (snapshot)
        hide_private_facts(snapshot, ended->program);
    return snapshot;
}
