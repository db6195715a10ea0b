/* Joins the records of two snapshots into rows, and makes a snapshot of the rows. */
#include "profile/command/growth/growth.h"

#include "profile/command/command.h"
#include "profile/command/growth/holders.h"
#include "profile/command/growth/matching.h"
#include "profile/record/size_buckets.h"
#include "profile/support/text_set.h"

#include <string.h>

/* Another run's mark is before this one's start, but a mark_time of 0 would mean that none is set.
 */
#define FIRST_INSTANT 1e-9

#define NEW(joint, type, count) ((type *)checked(ARENA_NEW((joint)->arena, type, count)))

/* Its record comes first, so that a list of rows is also a snapshot's list of records. */
struct row {
    union {
        struct profalloc_site site;
        struct profalloc_type type;
        struct profalloc_thread thread;
        struct profalloc_part part;
    };
    struct figures figures;
    struct list parts, buckets; /* of a site */
    bool has_peak;
};

struct rows {
    struct text_set by_key;
    struct list list;
};

struct joint {
    struct arena *arena;
    const struct profalloc_snapshot *snapshots[SIDES];
    struct period period;
    struct rows sites, types, threads, parts;
    struct text_set buckets;
    struct row **site_rows[SIDES], **type_rows[SIDES], **thread_rows[SIDES]; /* by index */
    struct list frames, modules;
    /* By their index in the earlier snapshot, for the stacks that only it has. */
    struct profalloc_frame **adopted_frames;
    struct profalloc_module **adopted_modules;
};

static void append(struct joint *joint, struct list *list, const void *item)
{
    pfa_list_append(joint->arena, list, (void *)item);
    checked(joint->arena->has_failed ? NULL : list);
}

static struct text_entry *entry_for(struct joint *joint, struct text_set *set, const void *key,
                                    size_t size)
{
    return checked(pfa_text_set_add(joint->arena, set, key, size));
}

/* Adds the usage to the key's row. Returns true if the row is new, and so has no record yet. */
static bool join(struct joint *joint, struct rows *rows, const void *key, size_t size,
                 enum side side, const struct profalloc_usage *usage, struct row **row)
{
    struct text_entry *entry = entry_for(joint, &rows->by_key, key, size);
    bool is_new = !entry->value;
    if (is_new) {
        entry->value = NEW(joint, struct row, 1);
        append(joint, &rows->list, entry->value);
    }
    *row = (struct row *)entry->value;
    add_side(&(*row)->figures, side, usage);
    return is_new;
}

static const struct profalloc_module *adopt_module(struct joint *joint,
                                                   const struct profalloc_module *module)
{
    struct profalloc_module **copy = &joint->adopted_modules[module->index];
    if (!*copy) {
        *copy = NEW(joint, struct profalloc_module, 1);
        **copy = *module;
        (*copy)->index = joint->modules.count;
        append(joint, &joint->modules, *copy);
    }
    return *copy;
}

static const struct profalloc_frame *adopt_frame(struct joint *joint,
                                                 const struct profalloc_frame *frame)
{
    struct profalloc_frame **copy = &joint->adopted_frames[frame->index];
    if (!*copy) {
        *copy = NEW(joint, struct profalloc_frame, 1);
        **copy = *frame;
        (*copy)->index = joint->frames.count;
        (*copy)->module = frame->module ? adopt_module(joint, frame->module) : NULL;
        append(joint, &joint->frames, *copy);
    }
    return *copy;
}

static const struct profalloc_stack *adopt_stack(struct joint *joint, enum side side,
                                                 const struct profalloc_stack *stack)
{
    if (side == LATER || !stack)
        return stack;
    struct profalloc_stack *copy = NEW(joint, struct profalloc_stack, 1);
    const struct profalloc_frame **frames =
        NEW(joint, const struct profalloc_frame *, stack->frame_count);
    for (size_t i = 0; i < stack->frame_count; i++)
        frames[i] = adopt_frame(joint, stack->frames[i]);
    *copy = *stack;
    copy->frames = frames;
    copy->heading = stack->heading ? adopt_frame(joint, stack->heading) : NULL;
    copy->origin = stack->origin ? adopt_frame(joint, stack->origin) : NULL;
    return copy;
}

static void join_types(struct joint *joint, enum side side)
{
    const struct profalloc_snapshot *snapshot = joint->snapshots[side];
    struct row **rows = joint->type_rows[side] = NEW(joint, struct row *, snapshot->type_count);
    for (size_t i = 0; i < snapshot->type_count; i++) {
        const struct profalloc_type *type = snapshot->types[i];
        char *key = type->name ? new_text("name %s", type->name)
                               : new_text("class %zu", (size_t)type->size_class);
        if (join(joint, &joint->types, key, strlen(key), side, type->usage, &rows[i]))
            rows[i]->type = *type;
        free(key);
    }
}

static bool has_thread(struct joint *joint, uint64_t number)
{
    return entry_for(joint, &joint->threads.by_key, &number, sizeof number)->value;
}

static void join_threads(struct joint *joint, enum side side)
{
    const struct profalloc_snapshot *snapshot = joint->snapshots[side];
    struct row **rows = joint->thread_rows[side] = NEW(joint, struct row *, snapshot->thread_count);
    size_t first_new = joint->threads.list.count;
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        const struct profalloc_thread *thread = snapshot->threads[i];
        uint64_t number = thread->number;
        /* The process has since added this thread to the sum of those that ended. */
        if (side == EARLIER && joint->period.is_one_process && !has_thread(joint, number) &&
            has_thread(joint, PROFALLOC_THREAD_OTHERS))
            number = PROFALLOC_THREAD_OTHERS;
        if (join(joint, &joint->threads, &number, sizeof number, side, thread->usage, &rows[i])) {
            rows[i]->thread = *thread;
            rows[i]->thread.has_ended |= side == EARLIER;
            rows[i]->thread.created_at = adopt_stack(joint, side, thread->created_at);
        }
    }
    for (size_t i = first_new; i < joint->threads.list.count; i++) {
        struct profalloc_thread *thread = joint->threads.list.items[i];
        thread->parent = thread->parent ? &rows[thread->parent->index]->thread : NULL;
    }
}

static void join_part(struct joint *joint, enum side side, struct row *site,
                      const struct profalloc_part *part)
{
    struct row *thread = joint->thread_rows[side][part->thread->index];
    struct row *type = joint->type_rows[side][part->type->index], *row;
    const uintptr_t key[] = { (uintptr_t)site, (uintptr_t)thread, (uintptr_t)type,
                              bucket_of(part->usage->largest_allocated) };
    if (join(joint, &joint->parts, key, sizeof key, side, part->usage, &row)) {
        row->part = (struct profalloc_part){ .site = &site->site,
                                             .thread = &thread->thread,
                                             .type = &type->type };
        append(joint, &site->parts, row);
    }
}

static void join_bucket(struct joint *joint, struct row *site,
                        const struct profalloc_bucket *bucket)
{
    const uint64_t key[] = { (uintptr_t)site, bucket->from_size };
    struct text_entry *entry = entry_for(joint, &joint->buckets, key, sizeof key);
    struct profalloc_bucket *sum = (struct profalloc_bucket *)entry->value;
    if (sum) {
        add_estimate(&sum->live, &bucket->live);
        add_estimate(&sum->allocated, &bucket->allocated);
    } else {
        entry->value = sum = NEW(joint, struct profalloc_bucket, 1);
        *sum = *bucket;
        append(joint, &site->buckets, sum);
    }
}

static void join_sites(struct joint *joint, enum side side, const size_t *numbers)
{
    const struct profalloc_snapshot *snapshot = joint->snapshots[side];
    struct row **rows = joint->site_rows[side] = NEW(joint, struct row *, snapshot->site_count);
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        if (join(joint, &joint->sites, &numbers[i], sizeof *numbers, side, site->usage, &rows[i]))
            rows[i]->site.stack = adopt_stack(joint, side, site->stack);
        for (size_t j = 0; j < site->part_count; j++)
            join_part(joint, side, rows[i], site->parts[j]);
        for (size_t j = 0; side == LATER && j < site->bucket_count; j++)
            join_bucket(joint, rows[i], site->buckets[j]);
    }
}

static bool holds_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct row *)a)->figures.sides[LATER].live.bytes >
           ((const struct row *)b)->figures.sides[LATER].live.bytes;
}

static bool has_lower_number(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct row *)a)->thread.number < ((const struct row *)b)->thread.number;
}

static bool has_smaller_sizes(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_bucket *)a)->from_size <
           ((const struct profalloc_bucket *)b)->from_size;
}

/* PUBLISH(snapshot, sites, site_count, list) */
#define PUBLISH(owner, field, count_field, list) \
    ((owner)->field = (const void *)(list).items, (owner)->count_field = (list).count)

static void finish_rows(struct joint *joint, struct figures *total)
{
    struct list *sites = &joint->sites.list, *types = &joint->types.list,
                *threads = &joint->threads.list;
    for (size_t i = 0; i < joint->parts.list.count; i++) {
        struct row *row = joint->parts.list.items[i];
        struct figures *const sums[] = { &row->figures, &((struct row *)row->part.site)->figures,
                                         &((struct row *)row->part.type)->figures,
                                         &((struct row *)row->part.thread)->figures, total };
        add_bounds(&row->figures, joint->period, sums, COUNT_OF(sums));
        row->part.usage = finish_figures(&row->figures, joint->period);
    }
    pfa_sort(joint->arena, sites->items, sites->count, holds_more, NULL);
    pfa_sort(joint->arena, types->items, types->count, holds_more, NULL);
    pfa_sort(joint->arena, threads->items, threads->count, has_lower_number, NULL);
    for (size_t i = 0; i < sites->count; i++) {
        struct row *row = sites->items[i];
        row->site.index = i;
        row->site.usage = finish_figures(&row->figures, joint->period);
        pfa_sort(joint->arena, row->buckets.items, row->buckets.count, has_smaller_sizes, NULL);
        PUBLISH(&row->site, buckets, bucket_count, row->buckets);
        PUBLISH(&row->site, parts, part_count, row->parts);
    }
    for (size_t i = 0; i < types->count; i++) {
        struct row *row = types->items[i];
        row->type.index = i;
        row->type.usage = finish_figures(&row->figures, joint->period);
    }
    for (size_t i = 0; i < threads->count; i++) {
        struct row *row = threads->items[i];
        row->thread.index = i;
        row->thread.usage = finish_figures(&row->figures, joint->period);
    }
}

/* Points the moments at the rows. Sites that were joined keep the first moment of any of them. */
static struct list move_moments(struct joint *joint, const struct profalloc_moment *const *moments,
                                size_t count)
{
    struct list moved = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct row *row =
            moments[i]->site ? joint->site_rows[LATER][moments[i]->site->index] : NULL;
        if (row && row->has_peak)
            continue;
        struct profalloc_moment *copy = NEW(joint, struct profalloc_moment, 1);
        *copy = *moments[i];
        if (row) {
            row->has_peak = true;
            copy->site = &row->site;
        }
        append(joint, &moved, copy);
    }
    return moved;
}

static const struct profalloc_snapshot *make_snapshot(struct joint *joint, struct figures *total)
{
    const struct profalloc_snapshot *earlier = joint->snapshots[EARLIER],
                                    *later = joint->snapshots[LATER];
    struct list peaks = move_moments(joint, later->peaks, later->peak_count);
    struct list timeline = move_moments(joint, later->timeline, later->timeline_count);
    struct profalloc_snapshot *snapshot = NEW(joint, struct profalloc_snapshot, 1);
    *snapshot = *later;
    snapshot->mark_time = GREATER(joint->period.is_one_process ? earlier->time : 0, FIRST_INSTANT);
    snapshot->is_exact &= earlier->is_exact;
    snapshot->has_gaps |= earlier->has_gaps;
    snapshot->lost_samples += joint->period.is_one_process ? 0 : earlier->lost_samples;
    snapshot->total = finish_figures(total, joint->period);
    if (later->scan)
        snapshot->scan =
            move_scan(later->scan, (const void *)joint->site_rows[LATER], joint->arena);
    PUBLISH(snapshot, sites, site_count, joint->sites.list);
    PUBLISH(snapshot, types, type_count, joint->types.list);
    PUBLISH(snapshot, threads, thread_count, joint->threads.list);
    PUBLISH(snapshot, frames, frame_count, joint->frames);
    PUBLISH(snapshot, modules, module_count, joint->modules);
    PUBLISH(snapshot, peaks, peak_count, peaks);
    PUBLISH(snapshot, timeline, timeline_count, timeline);
    return checked(joint->arena->has_failed ? NULL : snapshot);
}

struct growth find_growth(const struct profalloc_snapshot *earlier,
                          const struct profalloc_snapshot *later, struct arena *arena)
{
    struct joint *joint = &(struct joint){ .arena = arena, .snapshots = { earlier, later } };
    joint->period =
        (struct period){ is_one_process(joint->snapshots, arena), later->time - earlier->time };
    struct growth growth = { .is_one_process = joint->period.is_one_process };
    if (growth.is_one_process && joint->period.seconds < 0)
        return growth;

    joint->adopted_frames = NEW(joint, struct profalloc_frame *, earlier->frame_count);
    joint->adopted_modules = NEW(joint, struct profalloc_module *, earlier->module_count);
    for (size_t i = 0; i < later->frame_count; i++)
        append(joint, &joint->frames, later->frames[i]);
    for (size_t i = 0; i < later->module_count; i++)
        append(joint, &joint->modules, later->modules[i]);

    size_t *site_numbers[SIDES];
    match_sites(joint->snapshots, growth.is_one_process, arena, site_numbers);
    struct figures *total = NEW(joint, struct figures, 1);
    /* A row takes its record from the first side that has one. */
    static const enum side order[] = { LATER, EARLIER };
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        add_side(total, order[i], joint->snapshots[order[i]]->total);
        join_types(joint, order[i]);
        join_threads(joint, order[i]);
        join_sites(joint, order[i], site_numbers[order[i]]);
    }
    finish_rows(joint, total);
    growth.snapshot = make_snapshot(joint, total);
    growth.undecided_bytes = total->most_new.bytes - total->least_new.bytes;
    return growth;
}
