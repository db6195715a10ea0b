/* A descendant is found while its parent lives, and is then followed even if it is orphaned. */
#include "profile/command/serve/served.h"

#include "profile/command/growth/merge.h"
#include "profile/command/host/facts.h"
#include "profile/command/serve/answers.h"
#include "profile/inspect/symbols/symbolize.h"
#include "profile/report/text/figures.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define HAS_ENDED "it has ended"
#define NO_ROOM "only the 1,024 largest processes are read"

struct process *find_process(const struct processes *processes, uint64_t process_id)
{
    /* From the end, because an ended process's id may have gone to a later one. */
    for (size_t i = processes->count; i-- > 0;) {
        if ((uint64_t)processes->items[i].listed.id == process_id)
            return &processes->items[i];
    }
    return NULL;
}

static struct process *add_process(struct processes *processes, const struct listed_process *listed)
{
    processes->items =
        checked(reallocarray(processes->items, processes->count + 1, sizeof *processes->items));
    processes->items[processes->count] =
        (struct process){ .listed = *listed, .identity = identity_of(listed) };
    return &processes->items[processes->count++];
}

void name_process(struct processes *processes, const struct listed_process *listed)
{
    add_process(processes, listed)->is_named = true;
}

static void tell_of(const struct process *process, const char *news, const char *detail)
{
    char *id = new_text("%d", process->listed.id);
    TELL("process ", id, " (", process->listed.name, ") ", news, detail);
    free(id);
}

/* Also takes up a new name, and an exec. */
static bool check_alive(const struct processes *processes, struct process *process)
{
    if (process->has_ended)
        return false;
    if (look_up_again(&process->listed))
        return true;
    process->has_ended = true;
    free_counters(process->counters);
    process->counters = NULL;
    if (process->is_named && !(processes->are_saved && process->was_read))
        tell_of(process, "has ended", "");
    return false;
}

void notice_endings(struct processes *processes)
{
    for (size_t i = 0; i < processes->count && processes->items[i].is_named; i++)
        check_alive(processes, &processes->items[i]);
}

static void forget_ended(struct processes *processes)
{
    size_t kept = 0;
    for (size_t i = 0; i < processes->count; i++) {
        struct process *process = &processes->items[i];
        if (check_alive(processes, process) || process->is_named)
            processes->items[kept++] = *process;
        else
            free(process->problem);
    }
    processes->count = kept;
}

void update_processes(struct processes *processes)
{
    struct arena arena = { 0 };
    struct map living = { 0 };
    forget_ended(processes);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *process = &processes->items[i];
        if (!process->has_ended)
            put_item(&arena, &living, (uint64_t)process->listed.id,
                     memcpy(NEW(&arena, struct listed_process, 1), &process->listed,
                            sizeof process->listed));
    }
    struct list all = list_processes(&arena);
    for (size_t i = 0; i < all.count; i++) {
        const struct listed_process *listed = all.items[i];
        const struct listed_process *parent = pfa_map_get(&living, (uint64_t)listed->parent_id);
        if (pfa_map_get(&living, (uint64_t)listed->id) || !(parent || processes->includes_all))
            continue;
        add_process(processes, listed)->forked_from = parent ? identity_of(parent) : 0;
        put_item(&arena, &living, (uint64_t)listed->id, listed);
    }
    pfa_arena_free(&arena);
}

static const struct profalloc_snapshot *take_snapshot(struct processes *processes, int process_id,
                                                      struct problem *problem, bool *lacks_library)
{
    struct symbol_source symbols = { .cache = &processes->symbols };
    const struct snapshot_wishes wishes = { .symbols = &symbols };
    const struct profalloc_snapshot *snapshot = read_heap(process_id, &wishes, problem);
    /* It may have called exec in the middle. */
    if (!snapshot && errno == ESRCH)
        snapshot = read_heap(process_id, &wishes, problem);
    *lacks_library = !snapshot && errno == ENOENT;
    return snapshot;
}

/* Returns whether the process belongs in the readings. */
static bool read_process(struct processes *processes, struct process *process,
                         struct reading *reading)
{
    struct problem problem = { 0 };
    bool lacks_library = false;
    if (!process->has_ended)
        reading->snapshot = take_snapshot(processes, process->listed.id, &problem, &lacks_library);
    /* Afterwards, since the id may have gone to another process meanwhile. */
    if (!check_alive(processes, process)) {
        profalloc_free_snapshot(reading->snapshot);
        *reading = (struct reading){ .problem = HAS_ENDED };
        return process->is_named;
    }
    /* A worker may exec another program. And of all the processes there are, most that cannot be
     * opened have nothing to do with us. */
    bool should_be_readable = lacks_library ? process->was_read && process->is_named
                                            : process->was_read || !processes->includes_all;
    if (reading->snapshot && reading->snapshot->other_malloc) {
        (void)snprintf(problem.text, sizeof problem.text,
                       "cannot see the heap: malloc comes from %s",
                       reading->snapshot->other_malloc);
        profalloc_free_snapshot(reading->snapshot);
        reading->snapshot = NULL;
        should_be_readable = true;
    }
    bool is_failure = !reading->snapshot && should_be_readable;
    if (is_failure && !process->problem)
        tell_of(process, "cannot be read: ", problem.text);
    free(process->problem);
    process->problem = reading->snapshot ? NULL : checked(strdup(problem.text));
    process->was_read |= reading->snapshot != NULL;
    reading->problem = process->problem;
    return reading->snapshot || is_failure;
}

/* For a process that there is no room to read. */
static bool runs_on_profalloc(const struct process *process)
{
    struct problem problem;
    struct target *target = process->has_ended ? NULL : open_process(process->listed.id, &problem);
    close_target(target);
    return target != NULL;
}

static bool is_larger(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct process *)a)->listed.resident >
           ((const struct process *)b)->listed.resident;
}

/* Gives each of `count` processes its item, in the same order, and counts them. An item that does
 * not belong in the readings keeps the id 0. */
static void read_largest(struct processes *processes, struct process *first, size_t count,
                         struct readings *readings)
{
    struct list by_size = { 0 };
    for (size_t i = 0; i < count; i++)
        append_item(&readings->arena, &by_size, &first[i]);
    if (count > MOST_READ_PROCESSES)
        pfa_sort(&readings->arena, by_size.items, count, is_larger, NULL);
    for (size_t i = 0; i < count; i++) {
        struct process *process = by_size.items[i];
        struct reading *reading = &readings->items[process - first];
        bool belongs;
        if (readings->readable_count < MOST_READ_PROCESSES) {
            belongs = read_process(processes, process, reading);
        } else {
            bool is_omitted = runs_on_profalloc(process);
            readings->omitted_count += is_omitted;
            reading->problem = process->has_ended ? HAS_ENDED : NO_ROOM;
            belongs = is_omitted || process->was_read;
        }
        reading->process_id = belongs ? process->listed.id : 0;
        readings->readable_count += reading->snapshot != NULL;
    }
}

static void tell_of_omitted(struct processes *processes, size_t count)
{
    if (count != 0 && !processes->has_omitted)
        TELL(NO_ROOM ", so the sums leave out ", UNSIGNED(count),
             "; profalloc_omitted_processes counts them from now on");
    processes->has_omitted = count != 0;
}

static const char *copy_text(struct arena *arena, const char *text)
{
    return text ? checked(pfa_arena_copy_text(arena, text, strlen(text))) : NULL;
}

struct readings read_processes(struct processes *processes, struct process *only)
{
    struct readings readings = { .are_unrelated = processes->includes_all };
    size_t count = only ? 1 : processes->count;
    readings.items = NEW(&readings.arena, struct reading, count);
    struct process *first = only ? only : processes->items;
    read_largest(processes, first, count, &readings);
    if (!only)
        tell_of_omitted(processes, readings.omitted_count);
    for (size_t i = 0; i < count; i++) {
        const struct process *process = &first[i];
        struct reading reading = readings.items[i];
        if (reading.process_id == 0 && !only)
            continue;
        reading.process_id = process->listed.id;
        reading.identity = process->identity;
        reading.forked_from = process->listed.is_only_fork ? process->forked_from : 0;
        reading.name = copy_text(&readings.arena, process->listed.name);
        if (reading.snapshot) {
            char *program = NEW(&readings.arena, char, PROGRAM_NAME_CAPACITY);
            name_program(reading.name, reading.snapshot->command, program);
            hide_private_facts(reading.snapshot, program);
        }
        reading.own = reading.snapshot;
        for (size_t j = 0; reading.snapshot && j < readings.count; j++) {
            const struct reading *parent = &readings.items[j];
            if (parent->identity == reading.forked_from && parent->snapshot)
                reading.own =
                    without_inherited(reading.snapshot, parent->snapshot, &readings.arena);
        }
        reading.problem = copy_text(&readings.arena, reading.problem);
        readings.items[readings.count++] = reading;
    }
    return readings;
}

void free_readings(struct readings *readings)
{
    for (size_t i = 0; i < readings->count; i++)
        profalloc_free_snapshot(readings->items[i].snapshot);
    pfa_arena_free(&readings->arena);
}
