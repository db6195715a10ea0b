/* A server often forks its workers, and the id that people know is the master's. */
#include "profile/command/query/query.h"

#include "profile/command/growth/merge.h"
#include "profile/inspect/symbols/symbolize.h"

#include <string.h>

/* Process 1 has all the others below it. */
enum { MOST_DESCENDANTS = 1024 };

const struct profalloc_snapshot *read_listed(const struct listed_process *process,
                                             struct arena *arena, struct problem *problem)
{
    static struct symbol_cache cache;
    struct symbol_source symbols = { .cache = &cache };
    const struct profalloc_snapshot *snapshot =
        read_heap(process->id, &(struct snapshot_wishes){ .symbols = &symbols }, problem);
    if (snapshot)
        add_cgroup(snapshot, arena);
    return snapshot;
}

static struct profalloc_process *row_of(const struct profalloc_snapshot *snapshot,
                                        struct arena *arena)
{
    char program[PROGRAM_NAME_CAPACITY];
    struct listed_process process;
    bool is_running = look_up_process((int)snapshot->process_id, &process);
    name_program(is_running ? process.name : "", snapshot->command, program);
    return process_row(snapshot, program, arena);
}

/* From the youngest, so that each is compared with all that its parent has. */
void leave_out_inherited(const struct list *processes, struct list *snapshots, struct arena *arena)
{
    for (size_t i = processes->count; i-- > 0;) {
        const struct listed_process *worker = processes->items[i];
        for (size_t j = 0; worker->is_only_fork && j < i; j++) {
            if (((const struct listed_process *)processes->items[j])->id == worker->parent_id)
                snapshots->items[i] =
                    (void *)without_inherited(snapshots->items[i], snapshots->items[j], arena);
        }
    }
}

const struct profalloc_snapshot *sum_processes(const struct list *snapshots, struct arena *arena)
{
    static struct address_space places;
    if (snapshots->count == 1)
        return snapshots->items[0];
    struct list rows = { 0 };
    for (size_t i = 0; i < snapshots->count; i++) {
        struct profalloc_snapshot *snapshot = snapshots->items[i];
        const struct profalloc_process *row = row_of(snapshot, arena);
        append_item(arena, &rows, row);
        snapshot->command = row->program;
    }
    const struct profalloc_snapshot *sum = sum_snapshots(snapshots, &places, arena);
    /* One process whose heap cannot be seen leaves the sum in doubt. */
    for (size_t i = 0; i < snapshots->count && !sum->other_malloc; i++)
        ((struct profalloc_snapshot *)sum)->other_malloc =
            ((const struct profalloc_snapshot *)snapshots->items[i])->other_malloc;
    describe_sum(sum, snapshots, &rows, arena);
    return sum;
}

struct list read_descendants(const char *source, struct arena *arena)
{
    static struct symbol_cache cache;
    struct symbol_source symbols = { .detail = SYMBOL_NAMES, .cache = &cache };
    const struct snapshot_wishes wishes = { .scope = SNAPSHOT_LIVE, .symbols = &symbols };
    struct list rows = { 0 };
    if (!is_list_of_ids(source))
        return rows;
    struct list chosen = look_up_ids(source, arena), descendants = list_descendants(&chosen, arena);
    for (size_t i = 0; i < descendants.count && rows.count < MOST_DESCENDANTS; i++) {
        const struct listed_process *process = descendants.items[i];
        struct problem problem;
        const struct profalloc_snapshot *snapshot = read_heap(process->id, &wishes, &problem);
        if (!snapshot)
            continue;
        struct profalloc_process *row = row_of(snapshot, arena);
        row->resident = (double)process->resident;
        append_item(arena, &rows, row);
        profalloc_free_snapshot(snapshot);
    }
    return rows;
}

/* One that was not there at the mark held nothing then. */
static void set_growth(struct profalloc_process *row, const struct list *earlier)
{
    struct profalloc_process then = { 0 };
    for (size_t i = 0; i < earlier->count; i++) {
        const struct profalloc_process *other = earlier->items[i];
        then = other->process_id == row->process_id ? *other : then;
    }
    row->live_change = row->live - then.live;
    row->resident_change = row->resident - then.resident;
}

void add_descendants(const struct profalloc_snapshot *snapshot, const char *source,
                     const struct list *earlier, struct arena *arena)
{
    if (snapshot->host && snapshot->host->process_count != 0)
        return;
    struct list rows = read_descendants(source, arena);
    double live = 0;
    for (size_t i = 0; i < rows.count; i++) {
        struct profalloc_process *row = rows.items[i];
        live += row->live;
        row->live_change = 0;
        if (earlier)
            set_growth(row, earlier);
    }
    if (live <= snapshot->total->live.bytes)
        return;
    struct profalloc_host *host = host_of(snapshot, arena);
    host->are_descendants = true;
    set_processes(host, &rows, arena);
}
