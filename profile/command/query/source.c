/* Picks the reader for an argument. Each kind of source is one function from it to a snapshot. */
#include "profile/command/attach/open.h"
#include "profile/command/growth/catalog.h"
#include "profile/command/query/query.h"
#include "profile/command/saved/profile_file.h"
#include "profile/report/text/figures.h"

#include <string.h>

static const struct profalloc_snapshot *take_target(const char *argument, struct problem *problem)
{
    struct target *target = open_target(argument, problem);
    const struct profalloc_snapshot *snapshot = target ? read_target(target, NULL, problem) : NULL;
    if (snapshot && target->damaged_records != 0)
        TELL("some of profalloc's records in ", argument, " are damaged, and were left out (",
             new_text("%llu", (unsigned long long)target->damaged_records),
             "); look for a stray write in the program");
    close_target(target);
    return snapshot;
}

/* A worker that ends meanwhile holds nothing. */
static const struct profalloc_snapshot *take_sum(const char *ids, struct arena *arena)
{
    struct list processes = look_up_ids(ids, arena), read = { 0 }, snapshots = { 0 };
    for (size_t i = 0; i < processes.count; i++) {
        struct listed_process *process = processes.items[i];
        struct problem problem;
        const struct profalloc_snapshot *snapshot = read_listed(process, arena, &problem);
        if (!snapshot && look_up_again(process))
            GIVE_UP("cannot read process ", WHOLE(process->id), ": ", problem.text);
        if (snapshot) {
            append_item(arena, &read, process);
            append_item(arena, &snapshots, snapshot);
        }
    }
    if (snapshots.count == 0)
        GIVE_UP("cannot read processes ", ids, ": they have ended");
    leave_out_inherited(&read, &snapshots, arena);
    return sum_processes(&snapshots, arena);
}

const struct profalloc_snapshot *take_source(const char *argument, struct arena *arena)
{
    struct problem problem;
    enum source_kind kind = source_kind_of(argument);
    if (kind == SOURCE_PROCESS && strchr(argument, ' '))
        return take_sum(argument, arena);
    const struct profalloc_snapshot *snapshot = kind == SOURCE_SAVED
                                                    ? load_saved_profile(argument, arena, &problem)
                                                    : take_target(argument, &problem);
    if (!snapshot)
        GIVE_UP("cannot read ", kind == SOURCE_PROCESS ? "process " : "", argument, ": ",
                problem.text);
    return snapshot;
}
