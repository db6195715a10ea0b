/* Each process's first snapshot is kept for as long as it lives. */
#include "profile/command/top/round.h"

#include "alloc/base/os.h"
#include "profile/command/growth/catalog.h"
#include "profile/command/growth/merge.h"
#include "profile/command/host/facts.h"
#include "profile/inspect/symbols/symbolize.h"
#include "profile/report/stack_formats.h"
#include "profile/support/collections.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <pwd.h>

/* Less than this is the noise of a process that merely runs. */
enum { LEAST_GROWTH = 64 * KIB };

struct first_reading {
    struct listed_process process;
    uint64_t time;
    const struct profalloc_snapshot *snapshot; /* NULL if it began after the first round */
};

struct line {
    const char *function, *place;
    double held, growth;
};

/* Copies a text from malloc to the arena, and frees it. */
static char *adopt(struct arena *arena, char *text)
{
    char *copy = checked(pfa_arena_copy_text(arena, text, strlen(text)));
    free(text);
    return copy;
}

static struct line *line_of(struct text_set *lines, const struct profalloc_stack *stack,
                            struct arena *arena)
{
    const struct profalloc_frame *frame = stack->origin;
    struct frame_name room;
    const char *function =
        adopt(arena, new_text("%s", frame ? frame_name(frame, &room) : LOST_FRAME_NAME));
    const char *place = frame && frame->file
                            ? adopt(arena, new_text("%s:%u", base_name(frame->file), frame->line))
                            : "";
    const char *key = adopt(arena, new_text("%s %s", function, place));
    struct text_entry *entry = checked(pfa_text_set_add(arena, lines, key, strlen(key)));
    if (!entry->value) {
        struct line *line = NEW(arena, struct line, 1);
        *line = (struct line){ .function = function, .place = place };
        entry->value = line;
    }
    return (struct line *)entry->value;
}

/* The program's own calls of mmap compete with its calls of malloc. */
static struct line leading_line(const struct profalloc_snapshot *snapshot, bool has_growth,
                                struct arena *arena)
{
    struct text_set lines = { 0 };
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_usage *usage = snapshot->sites[i]->usage;
        if (usage->live.bytes <= 0 && usage->change.bytes == 0)
            continue;
        struct line *line = line_of(&lines, snapshot->sites[i]->stack, arena);
        line->held += usage->live.bytes - usage->untouched;
        line->growth += usage->change.bytes;
    }
    for (size_t i = 0; i < snapshot->mapping_site_count; i++) {
        struct line *line = line_of(&lines, snapshot->mapping_sites[i]->stack, arena);
        line->held += (double)snapshot->mapping_sites[i]->resident;
        line->growth += (double)snapshot->mapping_sites[i]->resident_change;
    }
    struct line largest = { "", "", -1, 0 }, fastest = largest;
    for (size_t i = 0; i < lines.entries.count; i++) {
        const struct line *line = ((const struct text_entry *)lines.entries.items[i])->value;
        if (line->held > largest.held)
            largest = *line;
        if (line->growth > fastest.growth)
            fastest = *line;
    }
    return has_growth && fastest.growth >= LEAST_GROWTH ? fastest : largest;
}

static char *user_of(int process_id)
{
    char text[4 * KIB];
    read_process_file(process_id, "status", text, sizeof text);
    char *ids = strstr(text, "\nUid:");
    if (!ids)
        return new_text("?");
    (void)strtoul(ids + strlen("\nUid:"), &ids, 10);
    uid_t effective = (uid_t)strtoul(ids, NULL, 10);
    const struct passwd *user = getpwuid(effective);
    return user ? new_text("%s", user->pw_name) : new_text("%u", effective);
}

static const char *without_folder(const char *command)
{
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    return slash ? slash + 1 : command;
}

static struct top_row *make_row(const struct listed_process *process,
                                const struct profalloc_snapshot *now,
                                const struct first_reading *then, struct arena *arena)
{
    struct arena scratch = { 0 };
    const struct profalloc_snapshot *growth =
        then->snapshot && then->snapshot != now
            ? find_growth(then->snapshot, now, &scratch).snapshot
            : NULL;
    double live = now->total->live.bytes, resident = (double)process->resident;
    double limit = (double)read_cgroup_memory(process->id).limit;
    struct top_row *row = NEW(arena, struct top_row, 1);
    *row = (struct top_row){
        .process_id = process->id,
        .user = adopt(arena, user_of(process->id)),
        .command = adopt(
            arena, new_text("%s", *now->command ? without_folder(now->command) : process->name)),
        .resident = resident,
        .resident_change = resident - (double)then->process.resident,
        .live = live,
        .live_change = growth           ? growth->total->change.bytes
                       : then->snapshot ? 0
                                        : live,
        .limit_share = limit != 0 ? resident / limit : 0,
        .has_heap = !now->other_malloc,
    };
    double sure_growth = row->live_change - (growth ? growth->total->change.bytes_margin : 0);
    double most = GREATER(row->resident_change, sure_growth);
    row->speed = most >= LEAST_GROWTH ? most / (double)(pfa_os_time() - then->time + 1) : 0;
    struct line line = leading_line(growth ? growth : now, growth && row->speed > 0, &scratch);
    row->function =
        adopt(arena, row->has_heap ? new_text("%s", line.function)
                                   : new_text("malloc is from %s", base_name(now->other_malloc)));
    row->place = adopt(arena, new_text("%s", row->has_heap ? line.place : ""));
    pfa_arena_free(&scratch);
    return row;
}

static struct list processes_of(struct survey_of_host *survey, struct arena *arena)
{
    if (survey->chosen.count == 0)
        return list_processes(arena);
    struct list living = { 0 };
    for (size_t i = 0; i < survey->chosen.count; i++) {
        if (look_up_again(survey->chosen.items[i]))
            append_item(arena, &living, survey->chosen.items[i]);
    }
    struct list descendants = list_descendants(&living, arena);
    for (size_t i = 0; i < descendants.count; i++)
        append_item(arena, &living, descendants.items[i]);
    return living;
}

/* Takes it out of the survey. A program that has started since the last round grew from nothing,
 * but a forked worker from what it inherited. */
static struct first_reading take_first_reading(struct survey_of_host *survey,
                                               const struct listed_process *process,
                                               const struct profalloc_snapshot *now)
{
    for (size_t i = 0; i < survey->first_reading_count; i++) {
        struct first_reading found = survey->first_readings[i];
        if (identity_of(&found.process) == identity_of(process) &&
            found.process.stack_start == process->stack_start) {
            survey->first_readings[i] = survey->first_readings[--survey->first_reading_count];
            return found;
        }
    }
    struct first_reading first = { *process, pfa_os_time(), now };
    uint64_t last = survey->last_round_at;
    if (last != 0 && !process->is_only_fork &&
        now->time * NANOSECONDS_PER_SECOND < (double)(first.time - last)) {
        first = (struct first_reading){ *process, last, NULL };
        first.process.resident = 0;
    }
    return first;
}

static bool grows_faster(const void *a, const void *b, const void *unused)
{
    const struct top_row *first = a, *second = b;
    (void)unused;
    return first->speed != second->speed ? first->speed > second->speed
                                         : first->resident > second->resident;
}

struct round take_round(struct survey_of_host *survey)
{
    struct round round = { 0 };
    struct symbol_source symbols = { .cache = &survey->symbols };
    const struct snapshot_wishes wishes = { .symbols = &symbols };
    uint64_t start = pfa_os_time();
    struct list processes = processes_of(survey, &round.arena);
    struct first_reading *first_readings =
        checked(calloc(processes.count + 1, sizeof *first_readings));
    for (size_t i = 0; i < processes.count; i++) {
        struct listed_process *process = processes.items[i];
        struct problem problem;
        const struct profalloc_snapshot *now = read_heap(process->id, &wishes, &problem);
        int error = errno;
        if (!look_up_again(process) || (!now && error == ESRCH)) {
            profalloc_free_snapshot(now);
        } else if (now) {
            struct first_reading *then = &first_readings[round.rows.count];
            *then = take_first_reading(survey, process, now);
            append_item(&round.arena, &round.rows, make_row(process, now, then, &round.arena));
            if (then->snapshot != now)
                profalloc_free_snapshot(now);
        } else if (error == ENOENT) {
            round.foreign_count++;
        } else if (round.unreadable_count++ == 0) {
            round.first_problem =
                adopt(&round.arena, new_text("process %d: %s", process->id, problem.text));
        }
    }
    for (size_t i = 0; i < survey->first_reading_count; i++)
        profalloc_free_snapshot(survey->first_readings[i].snapshot);
    free(survey->first_readings);
    survey->first_readings = first_readings;
    survey->first_reading_count = round.rows.count;
    survey->first_round_at = survey->first_round_at != 0 ? survey->first_round_at : start;
    survey->last_round_at = start;
    round.seconds = (double)(start - survey->first_round_at) / NANOSECONDS_PER_SECOND;
    pfa_sort(&round.arena, round.rows.items, round.rows.count, grows_faster, NULL);
    return round;
}
