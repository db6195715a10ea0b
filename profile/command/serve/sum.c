/* Joins sites by their stacks and types by their names, and adds their figures. */
#include "profile/command/serve/sum.h"

#include "profile/command/growth/figures.h"

#include <inttypes.h>
#include <string.h>

/* Its record comes first, so that a list of rows is also a snapshot's list of records. */
struct row {
    union {
        struct profalloc_site site;
        struct profalloc_type type;
    };
    struct figures figures;
    struct list parts, buckets; /* of a site */
};

struct sum {
    struct arena *arena;
    struct catalog catalog;
    struct map sites_by_key, types_by_key, buckets_by_key, mapping_sites_by_key;
    struct list sites, types, threads, mapping_sites;
    struct row total;
    struct profalloc_memory memory;
};

#define PUBLISH(owner, field, count_field, list) \
    ((owner)->field = (const void *)(list).items, (owner)->count_field = (list).count)

static const struct profalloc_usage *add_usage(struct row *row, const struct profalloc_usage *usage)
{
    struct profalloc_usage *sum = &row->figures.sides[LATER];
    if (row->figures.has_side[LATER]) {
        add_estimate(&sum->live_since_mark, &usage->live_since_mark);
        add_estimate(&sum->allocated_since_mark, &usage->allocated_since_mark);
        add_estimate(&sum->change, &usage->change);
    }
    add_side(&row->figures, LATER, usage);
    return sum;
}

static void add_buckets(struct sum *sum, struct row *row,
                        const struct profalloc_bucket *const *buckets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct profalloc_bucket *bucket =
            record_for(sum->arena, &sum->buckets_by_key, &row->buckets,
                       mix_key(mix_key(0, (uintptr_t)row), buckets[i]->from_size), sizeof *bucket);
        bucket->from_size = buckets[i]->from_size;
        bucket->to_size = buckets[i]->to_size;
        add_estimate(&bucket->live, &buckets[i]->live);
        add_estimate(&bucket->allocated, &buckets[i]->allocated);
    }
}

/* Returns the rows by the types' indexes. */
static struct row **add_types(struct sum *sum, const struct profalloc_snapshot *snapshot)
{
    struct row **rows = NEW(sum->arena, struct row *, snapshot->type_count);
    for (size_t i = 0; i < snapshot->type_count; i++) {
        const struct profalloc_type *type = snapshot->types[i];
        rows[i] = record_for(sum->arena, &sum->types_by_key, &sum->types,
                             mix_key(text_key(type->name), type->size_class), sizeof *rows[i]);
        rows[i]->type = *type;
        rows[i]->type.usage = add_usage(rows[i], type->usage);
    }
    return rows;
}

/* Returns the copies, in the snapshot's order. */
static struct profalloc_thread *add_threads(struct sum *sum,
                                            const struct profalloc_snapshot *snapshot)
{
    struct profalloc_thread *copies =
        NEW(sum->arena, struct profalloc_thread, snapshot->thread_count);
    size_t first = sum->threads.count;
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        struct profalloc_thread *thread = &copies[i];
        *thread = *snapshot->threads[i];
        char *name = new_text("%s (pid %" PRId64 ")", thread->name, snapshot->process_id);
        thread->name = catalog_text(&sum->catalog, name);
        free(name);
        thread->number = thread->index = first + i;
        thread->parent_number =
            thread->parent ? first + thread->parent->index : PROFALLOC_THREAD_UNKNOWN;
        thread->parent = thread->parent ? &copies[thread->parent->index] : NULL;
        thread->created_at = catalog_stack(&sum->catalog, thread->created_at);
        append_item(sum->arena, &sum->threads, thread);
    }
    return copies;
}

static void add_sites(struct sum *sum, const struct profalloc_snapshot *snapshot)
{
    struct row **types = add_types(sum, snapshot);
    const struct profalloc_thread *threads = add_threads(sum, snapshot);
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        const struct profalloc_stack *stack = catalog_stack(&sum->catalog, site->stack);
        struct row *row =
            record_for(sum->arena, &sum->sites_by_key, &sum->sites, stack->id, sizeof *row);
        row->site.stack = stack;
        row->site.usage = add_usage(row, site->usage);
        add_buckets(sum, row, site->buckets, site->bucket_count);
        struct profalloc_part *parts = NEW(sum->arena, struct profalloc_part, site->part_count);
        for (size_t j = 0; j < site->part_count; j++) {
            const struct profalloc_part *part = site->parts[j];
            parts[j] = (struct profalloc_part){ &row->site, &threads[part->thread->index],
                                                &types[part->type->index]->type, part->usage,
                                                part->chunk_size };
            append_item(sum->arena, &row->parts, &parts[j]);
        }
    }
}

static void add_memory(struct sum *sum, const struct profalloc_snapshot *snapshot)
{
    uint64_t sums[sizeof sum->memory / sizeof(uint64_t)], more[COUNT_OF(sums)];
    memcpy(sums, &sum->memory, sizeof sums);
    memcpy(more, snapshot->memory, sizeof more);
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        sums[i] += more[i];
    memcpy(&sum->memory, sums, sizeof sums);
    for (size_t i = 0; i < snapshot->mapping_site_count; i++) {
        const struct profalloc_mapping_site *site = snapshot->mapping_sites[i];
        const struct profalloc_stack *stack = catalog_stack(&sum->catalog, site->stack);
        struct profalloc_mapping_site *row = record_for(
            sum->arena, &sum->mapping_sites_by_key, &sum->mapping_sites, stack->id, sizeof *row);
        row->stack = stack;
        row->mapped += site->mapped;
        row->resident += site->resident;
        row->count += site->count;
    }
}

/* At the first snapshot's moments, each of the others adds its latest. */
static struct list sum_timelines(struct sum *sum, const struct list *snapshots)
{
    const struct profalloc_snapshot *first = snapshots->items[0];
    struct profalloc_moment *moments =
        NEW(sum->arena, struct profalloc_moment, first->timeline_count);
    struct list timeline = { 0 };
    for (size_t i = 0; i < first->timeline_count; i++) {
        moments[i] = *first->timeline[i];
        append_item(sum->arena, &timeline, &moments[i]);
    }
    for (size_t i = 1; i < snapshots->count; i++) {
        const struct profalloc_snapshot *other = snapshots->items[i];
        double lag = other->start_time - first->start_time;
        for (size_t j = 0, passed = 0; j < first->timeline_count; j++) {
            bool is_now = j + 1 == first->timeline_count;
            while (passed < other->timeline_count &&
                   (is_now || other->timeline[passed]->time + lag <= moments[j].time))
                passed++;
            moments[j].bytes += passed != 0 ? other->timeline[passed - 1]->bytes : 0;
        }
    }
    return timeline;
}

static bool row_holds_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct row *)a)->figures.sides[LATER].live.bytes >
           ((const struct row *)b)->figures.sides[LATER].live.bytes;
}

static bool starts_lower(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_bucket *)a)->to_size <
           ((const struct profalloc_bucket *)b)->to_size;
}

static bool is_more_resident(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_mapping_site *)a)->resident >
           ((const struct profalloc_mapping_site *)b)->resident;
}

static void publish(struct sum *sum, struct profalloc_snapshot *result)
{
    pfa_sort(sum->arena, sum->sites.items, sum->sites.count, row_holds_more, NULL);
    pfa_sort(sum->arena, sum->types.items, sum->types.count, row_holds_more, NULL);
    pfa_sort(sum->arena, sum->mapping_sites.items, sum->mapping_sites.count, is_more_resident,
             NULL);
    for (size_t i = 0; i < sum->sites.count; i++) {
        struct row *row = sum->sites.items[i];
        pfa_sort(sum->arena, row->buckets.items, row->buckets.count, starts_lower, NULL);
        PUBLISH(&row->site, parts, part_count, row->parts);
        PUBLISH(&row->site, buckets, bucket_count, row->buckets);
        row->site.index = i;
    }
    for (size_t i = 0; i < sum->types.count; i++)
        ((struct profalloc_type *)sum->types.items[i])->index = i;
    for (size_t i = 0; i < sum->mapping_sites.count; i++)
        ((struct profalloc_mapping_site *)sum->mapping_sites.items[i])->index = i;
    PUBLISH(result, mapping_sites, mapping_site_count, sum->mapping_sites);
    PUBLISH(result, buckets, bucket_count, sum->total.buckets);
    PUBLISH(result, threads, thread_count, sum->threads);
    PUBLISH(result, types, type_count, sum->types);
    PUBLISH(result, sites, site_count, sum->sites);
    publish_catalog(&sum->catalog, result);
    result->memory = &sum->memory;
}

const struct profalloc_snapshot *sum_snapshots(const struct list *snapshots,
                                               struct address_space *places, struct arena *arena)
{
    if (snapshots->count == 1)
        return snapshots->items[0];
    struct sum *sum = NEW(arena, struct sum, 1);
    struct profalloc_snapshot *result = NEW(arena, struct profalloc_snapshot, 1);
    *sum = (struct sum){ .arena = arena, .catalog = { .arena = arena, .places = places } };
    *result = *(const struct profalloc_snapshot *)snapshots->items[0];
    result->lost_samples = result->lost_stacks = result->folded_samples = result->peak_count = 0;
    for (size_t i = 0; i < snapshots->count; i++) {
        const struct profalloc_snapshot *snapshot = snapshots->items[i];
        result->total = add_usage(&sum->total, snapshot->total);
        result->is_exact &= snapshot->is_exact;
        result->has_gaps |= snapshot->has_gaps;
        result->sample_rate = GREATER(result->sample_rate, snapshot->sample_rate);
        result->lost_samples += snapshot->lost_samples;
        result->lost_stacks += snapshot->lost_stacks;
        result->folded_samples += snapshot->folded_samples;
        add_buckets(sum, &sum->total, snapshot->buckets, snapshot->bucket_count);
        add_sites(sum, snapshot);
        add_memory(sum, snapshot);
    }
    struct list timeline = sum_timelines(sum, snapshots);
    PUBLISH(result, timeline, timeline_count, timeline);
    publish(sum, result);
    return result;
}
