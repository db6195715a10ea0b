/* Joins the records of snapshots into rows, and makes a snapshot of the rows. */
#include "profile/command/growth/merge.h"

#include "profile/inspect/snapshot/command_results.h"
#include "profile/inspect/snapshot/estimator.h"
#include "profile/record/size_buckets.h"
#include "profile/support/usage.h"

#include <inttypes.h>

/* Above any machine's memory. It keeps the sums of a damaged profile in range. */
#define MOST_RESIDENT ((uint64_t)1 << 46)

/* One snapshot on its way in. The arrays give the rows by its records' indexes. */
struct joining {
    struct merge *merge;
    struct arena *arena;
    const struct profalloc_snapshot *snapshot;
    enum side side;
    struct merged_row **types, **threads;
    bool has_retyped_parts;
};

/* Adds the usage to the key's row, and says whether that is new, and so has no record yet. */
static bool join(const struct joining *joining, struct merged_table *table, uint64_t key,
                 const struct profalloc_usage *usage, struct merged_row **row)
{
    bool is_new = !(*row = pfa_map_get(&table->by_key, key));
    if (is_new && joining->side == EARLIER && joining->merge->ignores_earlier_rows)
        return false;
    if (is_new) {
        *row = record_for(joining->arena, &table->by_key, &table->rows, key, sizeof **row);
        (*row)->sides[joining->side] = *usage;
    } else {
        pfa_usage_add(&(*row)->sides[joining->side], usage);
    }
    return is_new;
}

static const struct profalloc_stack *kept_stack(const struct joining *joining,
                                                const struct profalloc_stack *stack)
{
    struct catalog *catalog = &joining->merge->catalog;
    return joining->side == LATER && !catalog->places ? stack : catalog_stack(catalog, stack);
}

static void join_types(struct joining *joining)
{
    const struct profalloc_snapshot *snapshot = joining->snapshot;
    struct merged_row **rows = joining->types =
        NEW(joining->arena, struct merged_row *, snapshot->type_count);
    for (size_t i = 0; i < snapshot->type_count; i++) {
        const struct profalloc_type *type = snapshot->types[i];
        uint64_t key = mix_key(text_key(type->name), type->size_class);
        if (join(joining, &joining->merge->types, key, type->usage, &rows[i]))
            rows[i]->type =
                (struct profalloc_type){ 0, type->name, type->size_class, &rows[i]->sides[LATER] };
    }
}

static void name_thread_apart(const struct joining *joining, struct profalloc_thread *thread,
                              size_t first)
{
    char *name = new_text("%s (pid %" PRId64 ")", thread->name, joining->snapshot->process_id);
    thread->name = catalog_text(&joining->merge->catalog, name);
    free(name);
    thread->number = first + thread->index;
    thread->parent_number =
        thread->parent ? first + thread->parent->index : PROFALLOC_THREAD_UNKNOWN;
}

static void join_threads(struct joining *joining)
{
    const struct profalloc_snapshot *snapshot = joining->snapshot;
    struct merge *merge = joining->merge;
    struct merged_table *table = &merge->threads;
    struct merged_row **rows = joining->threads =
        NEW(joining->arena, struct merged_row *, snapshot->thread_count);
    size_t first = table->rows.count;
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        const struct profalloc_thread *thread = snapshot->threads[i];
        bool is_apart = merge->keeps_threads_apart && thread->number != PROFALLOC_THREAD_OTHERS;
        uint64_t key = is_apart ? first + i : thread->number;
        if (joining->side == EARLIER && merge->is_one_process &&
            !pfa_map_get(&table->by_key, key) &&
            pfa_map_get(&table->by_key, PROFALLOC_THREAD_OTHERS))
            key = PROFALLOC_THREAD_OTHERS;
        if (!join(joining, table, key, thread->usage, &rows[i]))
            continue;
        struct profalloc_thread *copy = &rows[i]->thread;
        *copy = *thread;
        copy->usage = &rows[i]->sides[LATER];
        copy->has_ended |= joining->side == EARLIER;
        copy->created_at = kept_stack(joining, thread->created_at);
        if (is_apart)
            name_thread_apart(joining, copy, first);
    }
    for (size_t i = first; i < table->rows.count; i++) {
        struct profalloc_thread *thread = table->rows.items[i];
        thread->parent = thread->parent ? &rows[thread->parent->index]->thread : NULL;
    }
}

void find_rows_of_part(struct merge *merge, struct merged_row *part,
                       struct merged_row *rows[ROWS_OF_PART])
{
    rows[0] = part;
    rows[1] = (struct merged_row *)part->part.site;
    rows[2] = (struct merged_row *)part->part.type;
    rows[3] = (struct merged_row *)part->part.thread;
    rows[4] = &merge->total;
}

/* Untagged memory takes its type from its frames' names, which one reading may have and another
 * lack. So an earlier part without a match is that of a later one that differs only in its type. */
static uint64_t key_of_part(struct joining *joining, uint64_t place, const struct merged_row *type)
{
    struct merge *merge = joining->merge;
    uint64_t key = mix_key(place, (uintptr_t)type);
    const struct merged_row *other = pfa_map_get(&merge->types_by_place, place);
    if (joining->side == LATER && !other && merge->is_one_process)
        put_item(joining->arena, &merge->types_by_place, place, type);
    if (joining->side == LATER || !other || pfa_map_get(&merge->parts.by_key, key))
        return key;
    /* A tag that the later reading still has is no name from the frames. */
    if (other->type.name && type->type.name && type->sides[LATER].allocated.count > 0)
        return key;
    joining->has_retyped_parts = true;
    return mix_key(place, (uintptr_t)other);
}

static void sum_earlier_types_again(struct merge *merge)
{
    for (size_t i = 0; i < merge->types.rows.count; i++) {
        struct merged_row *type = merge->types.rows.items[i];
        type->sides[EARLIER] = (struct profalloc_usage){ 0 };
        for (size_t j = 0; j < type->parts.count; j++)
            pfa_usage_add(&type->sides[EARLIER],
                          &((const struct merged_row *)type->parts.items[j])->sides[EARLIER]);
    }
}

static void join_part(struct joining *joining, struct merged_row *site,
                      const struct profalloc_part *part)
{
    struct merged_row *thread = joining->threads[part->thread->index];
    struct merged_row *type = joining->types[part->type->index], *row, *rows[ROWS_OF_PART];
    uint64_t size = part->usage->largest_allocated, key = 0;
    const uint64_t fields[] = { (uintptr_t)site, (uintptr_t)thread, class_of_request(size),
                                bucket_of(size) };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        key = mix_key(key, fields[i]);
    key = key_of_part(joining, key, type);
    if (join(joining, &joining->merge->parts, key, part->usage, &row)) {
        row->part = (struct profalloc_part){ &site->site, &thread->thread, &type->type,
                                             &row->sides[LATER], 0 };
        find_rows_of_part(joining->merge, row, rows);
        for (size_t i = 1; i < ROWS_OF_PART; i++)
            append_item(joining->arena, &rows[i]->parts, row);
    }
    if (row && row->part.chunk_size == 0)
        row->part.chunk_size = part->chunk_size;
}

static void join_buckets(const struct joining *joining, struct merged_row *row,
                         const struct profalloc_bucket *const *buckets, size_t count)
{
    for (size_t i = 0; joining->side == LATER && i < count; i++) {
        struct profalloc_bucket *bucket =
            record_for(joining->arena, &joining->merge->buckets_by_key, &row->buckets,
                       mix_key(mix_key(0, (uintptr_t)row), buckets[i]->from_size), sizeof *bucket);
        bucket->from_size = buckets[i]->from_size;
        bucket->to_size = buckets[i]->to_size;
        pfa_amount_add(&bucket->live, &buckets[i]->live);
        pfa_amount_add(&bucket->allocated, &buckets[i]->allocated);
    }
}

static void join_sites(struct joining *joining, const size_t *keys)
{
    const struct profalloc_snapshot *snapshot = joining->snapshot;
    struct merge *merge = joining->merge;
    struct merged_row **rows = NEW(joining->arena, struct merged_row *, snapshot->site_count);
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        const char *program =
            merge->keeps_programs_apart && !site->program ? snapshot->command : site->program;
        uint64_t key = mix_key(text_key(program), keys ? keys[i] : stack_key(site->stack));
        if (join(joining, &merge->sites, key, site->usage, &rows[i]))
            rows[i]->site = (struct profalloc_site){ .stack = kept_stack(joining, site->stack),
                                                     .usage = &rows[i]->sides[LATER],
                                                     .program = program };
        for (size_t j = 0; j < site->part_count; j++)
            join_part(joining, rows[i], site->parts[j]);
        join_buckets(joining, rows[i], site->buckets, site->bucket_count);
    }
    if (joining->side == LATER)
        merge->sites_of_later = rows;
}

static void join_mapping_sites(const struct joining *joining)
{
    struct merged_table *table = &joining->merge->mapping_sites;
    for (size_t i = 0; i < joining->snapshot->mapping_site_count; i++) {
        const struct profalloc_mapping_site *site = joining->snapshot->mapping_sites[i];
        struct profalloc_mapping_site *row = record_for(
            joining->arena, &table->by_key, &table->rows, stack_key(site->stack), sizeof *row);
        row->stack = row->stack ? row->stack : kept_stack(joining, site->stack);
        if (joining->side == EARLIER) {
            row->resident_change -= (int64_t)(LESSER(site->resident, MOST_RESIDENT));
            continue;
        }
        row->mapped += site->mapped;
        row->resident += site->resident;
        row->count += site->count;
        row->resident_change += joining->merge->catalog.places
                                    ? site->resident_change
                                    : (int64_t)(LESSER(site->resident, MOST_RESIDENT));
    }
}

void merge_snapshot(struct merge *merge, const struct profalloc_snapshot *snapshot, enum side side,
                    const size_t *site_keys)
{
    struct catalog *catalog = &merge->catalog;
    struct joining joining = {
        .merge = merge, .arena = catalog->arena, .snapshot = snapshot, .side = side
    };
    if (side == LATER && !catalog->places) {
        catalog->frames = (struct list){ (void **)snapshot->frames, snapshot->frame_count,
                                         snapshot->frame_count };
        catalog->modules = (struct list){ (void **)snapshot->modules, snapshot->module_count,
                                          snapshot->module_count };
    } else if (side == LATER && snapshot->module_count != 0) {
        /* pprof takes the first module for the program. */
        catalog_module(catalog, snapshot->modules[0]);
    }
    pfa_usage_add(&merge->total.sides[side], snapshot->total);
    join_buckets(&joining, &merge->total, snapshot->buckets, snapshot->bucket_count);
    join_types(&joining);
    join_threads(&joining);
    join_sites(&joining, site_keys);
    if (joining.has_retyped_parts)
        sum_earlier_types_again(merge);
    if (side == LATER || !merge->ignores_earlier_rows)
        join_mapping_sites(&joining);
    if (side == LATER && catalog->places && snapshot->guards)
        join_guards(merge, snapshot->guards);
}

/* Defines an order of records, by a condition on `a` and `b`. */
#define ORDER(name, type, is_before)                                            \
    static bool name(const void *first, const void *second, const void *unused) \
    {                                                                           \
        const struct type *a = first, *b = second;                              \
        (void)unused;                                                           \
        return is_before;                                                       \
    }
ORDER(holds_more, merged_row, a->sides[LATER].live.bytes > b->sides[LATER].live.bytes)
ORDER(has_lower_number, profalloc_thread, a->number < b->number)
ORDER(has_smaller_sizes, profalloc_bucket, a->from_size < b->from_size)
ORDER(is_more_resident, profalloc_mapping_site, a->resident > b->resident)
ORDER(is_larger_share, holder_share, a->amount.bytes > b->amount.bytes)

/* Each kind of record starts with its index. */
static void put_in_order(struct arena *arena, struct list *rows,
                         bool (*is_before)(const void *, const void *, const void *))
{
    pfa_sort(arena, rows->items, rows->count, is_before, NULL);
    for (size_t i = 0; i < rows->count; i++)
        *(size_t *)rows->items[i] = i;
}

/* Sites that were joined keep the first moment of any of them. */
static struct list move_moments(struct merge *merge, const struct profalloc_moment *const *moments,
                                size_t count)
{
    struct list moved = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct merged_row *row =
            moments[i]->site ? merge->sites_of_later[moments[i]->site->index] : NULL;
        if (row && row->has_peak)
            continue;
        struct profalloc_moment *copy = NEW(merge->catalog.arena, struct profalloc_moment, 1);
        *copy = (struct profalloc_moment){ moments[i]->time, moments[i]->bytes, (const void *)row };
        if (row)
            row->has_peak = true;
        append_item(merge->catalog.arena, &moved, copy);
    }
    return moved;
}

/* The shares of sites that have become one are summed. */
static const struct holder *const *move_holders(struct merge *merge,
                                                const struct holder *const *holders, size_t count)
{
    struct arena *arena = merge->catalog.arena;
    const struct holder **copies = NEW(arena, const struct holder *, count);
    for (size_t i = 0; i < count; i++) {
        struct holder *copy = NEW(arena, struct holder, 1);
        struct merged_table shares = { 0 };
        *copy = *holders[i];
        for (size_t j = 0; j < copy->share_count; j++) {
            const struct profalloc_site *site =
                &merge->sites_of_later[copy->shares[j]->site->index]->site;
            struct holder_share *share =
                record_for(arena, &shares.by_key, &shares.rows, site->index, sizeof *share);
            share->site = site;
            pfa_amount_add(&share->amount, &copy->shares[j]->amount);
        }
        pfa_sort(arena, shares.rows.items, shares.rows.count, is_larger_share, NULL);
        PUBLISH_LIST(copy, shares, share_count, shares.rows);
        copy->holders = move_holders(merge, copy->holders, copy->holder_count);
        copies[i] = copy;
    }
    return copies;
}

static void move_references(struct merge *merge, struct profalloc_snapshot *result)
{
    struct list peaks = move_moments(merge, result->peaks, result->peak_count);
    struct list timeline = move_moments(merge, result->timeline, result->timeline_count);
    PUBLISH_LIST(result, peaks, peak_count, peaks);
    PUBLISH_LIST(result, timeline, timeline_count, timeline);
    if (result->scan) {
        struct profalloc_scan *scan = NEW(merge->catalog.arena, struct profalloc_scan, 1);
        *scan = *result->scan;
        scan->holders = move_holders(merge, scan->holders, scan->holder_count);
        result->scan = scan;
    }
}

struct profalloc_snapshot *finish_merge(struct merge *merge,
                                        const struct profalloc_snapshot *header)
{
    struct arena *arena = merge->catalog.arena;
    struct profalloc_snapshot *result = NEW(arena, struct profalloc_snapshot, 1);
    *result = *header;
    put_in_order(arena, &merge->sites.rows, holds_more);
    put_in_order(arena, &merge->types.rows, holds_more);
    put_in_order(arena, &merge->threads.rows, has_lower_number);
    put_in_order(arena, &merge->mapping_sites.rows, is_more_resident);
    for (size_t i = 0; i < merge->sites.rows.count; i++) {
        struct merged_row *row = merge->sites.rows.items[i];
        pfa_sort(arena, row->buckets.items, row->buckets.count, has_smaller_sizes, NULL);
        PUBLISH_LIST(&row->site, buckets, bucket_count, row->buckets);
        PUBLISH_LIST(&row->site, parts, part_count, row->parts);
    }
    result->total = &merge->total.sides[LATER];
    PUBLISH_LIST(result, buckets, bucket_count, merge->total.buckets);
    PUBLISH_LIST(result, sites, site_count, merge->sites.rows);
    PUBLISH_LIST(result, types, type_count, merge->types.rows);
    PUBLISH_LIST(result, threads, thread_count, merge->threads.rows);
    PUBLISH_LIST(result, mapping_sites, mapping_site_count, merge->mapping_sites.rows);
    publish_catalog(&merge->catalog, result);
    if (!merge->catalog.places)
        move_references(merge, result);
    else
        result->guards = merge->guards.mode ? &merge->guards : NULL;
    return checked(arena->has_failed ? NULL : result);
}
