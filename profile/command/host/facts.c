/* A snapshot is constant for those who format it, and is changed here by the one who took it. */
#include "profile/command/host/facts.h"

#include "profile/command/command.h"
#include "profile/support/collections.h"

#include <errno.h>
#include <string.h>

const struct profalloc_snapshot *read_heap(int process_id, const struct snapshot_wishes *wishes,
                                           struct problem *problem)
{
    struct target *target = open_process(process_id, problem);
    const struct profalloc_snapshot *snapshot =
        target ? read_target(target, wishes, problem) : NULL;
    close_target(target);
    return snapshot;
}

struct profalloc_host *host_of(const struct profalloc_snapshot *snapshot, struct arena *arena)
{
    struct profalloc_host *host = checked(ARENA_NEW(arena, struct profalloc_host, 1));
    if (snapshot->host)
        *host = *snapshot->host;
    ((struct profalloc_snapshot *)snapshot)->host = host;
    return host;
}

void add_cgroup(const struct profalloc_snapshot *snapshot, struct arena *arena)
{
    struct cgroup_memory memory = read_cgroup_memory((int)snapshot->process_id);
    if (memory.limit == 0)
        return;
    struct profalloc_host *host = host_of(snapshot, arena);
    host->cgroup_limit = memory.limit;
    host->cgroup_used = memory.used;
}

struct profalloc_process *process_row(const struct profalloc_snapshot *snapshot,
                                      const char *program, struct arena *arena)
{
    struct profalloc_process *row = checked(ARENA_NEW(arena, struct profalloc_process, 1));
    *row = (struct profalloc_process){
        .process_id = snapshot->process_id,
        .program = checked(pfa_arena_copy_text(arena, program, strlen(program))),
        .resident = (double)snapshot->memory->resident,
        .live = snapshot->total->live.bytes,
        .live_change = snapshot->mark_time != 0 ? snapshot->total->change.bytes : 0,
        .has_ended = snapshot->host && snapshot->host->has_ended,
        .was_killed = snapshot->host && snapshot->host->was_killed,
    };
    if (snapshot->memory_at_mark)
        row->resident_change = row->resident - (double)snapshot->memory_at_mark->resident;
    return row;
}

static bool row_has_more_live(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_process *)a)->live >
           ((const struct profalloc_process *)b)->live;
}

void set_processes(struct profalloc_host *host, struct list *rows, struct arena *arena)
{
    pfa_sort(arena, rows->items, rows->count, row_has_more_live, NULL);
    host->processes = (const void *)rows->items;
    host->process_count = rows->count;
}

/* "3 processes: nginx, redis-server" */
static const char *title_of(const struct list *snapshots, struct arena *arena)
{
    enum { MOST_NAMES = 3 };
    struct text_set programs = { 0 };
    char *title = new_text("%zu processes:", snapshots->count);
    for (size_t i = 0; i < snapshots->count && programs.entries.count <= MOST_NAMES; i++) {
        const char *program = ((const struct profalloc_snapshot *)snapshots->items[i])->command;
        size_t known = programs.entries.count;
        checked(pfa_text_set_add(arena, &programs, program, strlen(program)));
        if (programs.entries.count == known)
            continue;
        char *longer =
            new_text("%s%s %s", title, known != 0 ? "," : "", known < MOST_NAMES ? program : "...");
        free(title);
        title = longer;
    }
    const char *copy = checked(pfa_arena_copy_text(arena, title, strlen(title)));
    free(title);
    return copy;
}

void describe_sum(const struct profalloc_snapshot *sum, const struct list *snapshots,
                  struct list *rows, struct arena *arena)
{
    struct profalloc_host *host = host_of(sum, arena);
    host->has_ended = host->was_killed = false;
    for (size_t i = 0; i < snapshots->count; i++) {
        const struct profalloc_snapshot *part = snapshots->items[i];
        if (!part->host || part->host->cgroup_limit != host->cgroup_limit)
            host->cgroup_limit = host->cgroup_used = 0;
    }
    if (snapshots->count > 1)
        ((struct profalloc_snapshot *)sum)->command = title_of(snapshots, arena);
    if (rows->count > 1)
        set_processes(host, rows, arena);
}
