/* Adds the snapshots of several processes, and takes from a worker's what its parent's has too. */
#include "profile/command/growth/merge.h"

#include "profile/support/math.h"

#include <string.h>

/* Two births that are closer than this are one. Ages are in whole nanoseconds. */
#define SAME_INSTANT 1e-8

typedef struct profalloc_amount amount;

/* What is left is as unsure as the whole, unless it is a small part of it: so a site that many
 * workers have only inherited keeps the parent's margin. */
static void take_away(amount *from, const amount *taken)
{
    double bytes = GREATER(from->bytes - taken->bytes, 0),
           count = GREATER(from->count - taken->count, 0);
    from->bytes_margin *= from->bytes > 0 ? LESSER(square_root(4 * bytes / from->bytes), 1) : 1;
    from->count_margin *= from->count > 0 ? LESSER(square_root(4 * count / from->count), 1) : 1;
    *from = (amount){ bytes, count, from->bytes_margin, from->count_margin,
                      from->samples - LESSER(taken->samples, from->samples) };
}

/* `share` of the parent's amount, as far as the worker has it. */
static amount common(const amount *own, const amount *parents, double share)
{
    return (amount){ .bytes = LESSER(own->bytes, parents->bytes * share),
                     .count = LESSER(own->count, parents->count * share),
                     .samples = share > 0 ? LESSER(own->samples, parents->samples) : 0 };
}

/* A fork copies the samples with their births, so parts whose oldest samples were born at one
 * instant hold the same memory. Chunks that were not sampled have no birth, and are taken to be
 * inherited as far as the parent has them. `lead` is the worker's clock less the parent's. */
static struct profalloc_usage inherited_by(const struct merged_row *part, double lead)
{
    const struct profalloc_usage *own = &part->sides[LATER], *parents = &part->sides[EARLIER];
    double share = part->part.site->stack->is_unsampled;
    if (parents->unscaled_live.count > 0 &&
        __builtin_fabs(own->oldest_age - parents->oldest_age - lead) < SAME_INSTANT)
        share = LESSER(own->unscaled_live.count / parents->unscaled_live.count, 1);
    struct profalloc_usage inherited = {
        .live = common(&own->live, &parents->live, share),
        .unscaled_live = common(&own->unscaled_live, &parents->unscaled_live, share),
        .allocated = common(&own->allocated, &parents->allocated, 1),
        .unscaled_allocated = common(&own->unscaled_allocated, &parents->unscaled_allocated, 1),
    };
    /* What stays live for the worker stays allocated by it. */
    inherited.allocated.bytes = LESSER(
        inherited.allocated.bytes, own->allocated.bytes - own->live.bytes + inherited.live.bytes);
    inherited.allocated.count = LESSER(
        inherited.allocated.count, own->allocated.count - own->live.count + inherited.live.count);
    inherited.at_peak = common(&own->at_peak, &inherited.live, 1);
    inherited.pinned = common(&own->pinned, &parents->pinned, share);
    inherited.untouched =
        own->live.bytes > 0 ? own->untouched * inherited.live.bytes / own->live.bytes : 0;
    return inherited;
}

static void take_from_bucket(const struct list *buckets, uint64_t size,
                             const struct profalloc_usage *taken)
{
    for (size_t i = 0; i < buckets->count; i++) {
        struct profalloc_bucket *bucket = buckets->items[i];
        if (bucket->from_size <= size && size <= bucket->to_size) {
            take_away(&bucket->live, &taken->live);
            take_away(&bucket->allocated, &taken->allocated);
        }
    }
}

static void take_from_rows(struct merge *merge, struct merged_row *part,
                           const struct profalloc_usage *taken, bool has_mark)
{
    struct merged_row *rows[ROWS_OF_PART];
    find_rows_of_part(merge, part, rows);
    for (size_t i = 0; i < ROWS_OF_PART; i++) {
        struct profalloc_usage *usage = &rows[i]->sides[LATER];
        take_away(&usage->live, &taken->live);
        take_away(&usage->unscaled_live, &taken->unscaled_live);
        take_away(&usage->allocated, &taken->allocated);
        take_away(&usage->unscaled_allocated, &taken->unscaled_allocated);
        take_away(&usage->at_peak, &taken->at_peak);
        take_away(&usage->pinned, &taken->pinned);
        usage->untouched = GREATER(usage->untouched - taken->untouched, 0);
        if (!has_mark) {
            usage->change = usage->live_since_mark = usage->live;
            usage->allocated_since_mark = usage->allocated;
        }
    }
    const struct list *buckets = &((const struct merged_row *)part->part.site)->buckets;
    uint64_t size = buckets->count == 1
                        ? ((const struct profalloc_bucket *)buckets->items[0])->to_size
                        : part->sides[LATER].largest_allocated;
    take_from_bucket(buckets, size, taken);
    take_from_bucket(&merge->total.buckets, size, taken);
}

const struct profalloc_snapshot *without_inherited(const struct profalloc_snapshot *worker,
                                                   const struct profalloc_snapshot *parent,
                                                   struct arena *arena)
{
    struct merge *merge = NEW(arena, struct merge, 1);
    merge->catalog.arena = arena;
    merge->ignores_earlier_rows = true;
    merge_snapshot(merge, worker, LATER, NULL);
    merge_snapshot(merge, parent, EARLIER, NULL);
    amount *live = &merge->total.sides[LATER].live;
    /* The parent's unsampled chunks that have no match may be among the worker's other rows. */
    double margin = live->bytes_margin, unmatched = 0;
    for (size_t i = 0; i < parent->site_count; i++)
        unmatched +=
            parent->sites[i]->stack->is_unsampled ? parent->sites[i]->usage->live.bytes : 0;
    for (size_t i = 0; i < merge->parts.rows.count; i++) {
        struct merged_row *part = merge->parts.rows.items[i];
        struct profalloc_usage inherited = inherited_by(part, worker->time - parent->time);
        unmatched -= part->part.site->stack->is_unsampled ? inherited.live.bytes : 0;
        take_from_rows(merge, part, &inherited, worker->mark_time != 0);
    }
    live->bytes_margin =
        LESSER(margin + GREATER(unmatched, 0), GREATER(live->bytes, live->bytes_margin));
    struct profalloc_snapshot *own = finish_merge(merge, worker);
    double inherited = worker->total->live.bytes - live->bytes;
    for (size_t i = 0; i < own->timeline_count; i++)
        ((struct profalloc_moment *)own->timeline[i])->bytes =
            GREATER(own->timeline[i]->bytes - inherited, 0);
    own->mapping_sites = worker->mapping_sites;
    own->mapping_site_count = worker->mapping_site_count;
    return own;
}

/* Every field is a number of bytes. */
static void add_memory(struct profalloc_memory *sum, const struct profalloc_memory *memory)
{
    uint64_t sums[sizeof *sum / sizeof(uint64_t)], more[COUNT_OF(sums)];
    memcpy(sums, sum, sizeof sums);
    memcpy(more, memory, sizeof more);
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        sums[i] += more[i];
    memcpy(sum, sums, sizeof sums);
}

/* At the first snapshot's moments, each of the others adds its latest. */
static struct list sum_timelines(const struct list *snapshots, struct arena *arena)
{
    const struct profalloc_snapshot *first = snapshots->items[0];
    struct profalloc_moment *moments = NEW(arena, struct profalloc_moment, first->timeline_count);
    struct list timeline = { 0 };
    for (size_t i = 0; i < first->timeline_count; i++) {
        moments[i] = *first->timeline[i];
        append_item(arena, &timeline, &moments[i]);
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

const struct profalloc_snapshot *sum_snapshots(const struct list *snapshots,
                                               struct address_space *places, struct arena *arena)
{
    const struct profalloc_snapshot *const *all = (const void *)snapshots->items;
    if (snapshots->count == 1)
        return all[0];
    struct merge *merge = NEW(arena, struct merge, 1);
    merge->catalog = (struct catalog){ .arena = arena, .places = places };
    merge->keeps_threads_apart = true;
    for (size_t i = 1; i < snapshots->count; i++)
        merge->keeps_programs_apart |=
            *all[i]->command && strcmp(all[i]->command, all[0]->command) != 0;
    struct profalloc_memory *now = NEW(arena, struct profalloc_memory, 2), *at_mark = now + 1;
    struct profalloc_snapshot header = *all[0];
    header.lost_samples = header.lost_stacks = header.folded_samples = header.peak_count = 0;
    header.is_counted = true;
    header.memory = now;
    header.memory_at_mark = at_mark;
    for (size_t i = 0; i < snapshots->count; i++) {
        merge_snapshot(merge, all[i], LATER, NULL);
        header.is_exact &= all[i]->is_exact;
        header.is_counted &= all[i]->is_counted || all[i]->is_exact;
        header.has_gaps |= all[i]->has_gaps;
        header.other_malloc = header.other_malloc ? header.other_malloc : all[i]->other_malloc;
        header.sample_rate = GREATER(header.sample_rate, all[i]->sample_rate);
        header.lost_samples += all[i]->lost_samples;
        header.lost_stacks += all[i]->lost_stacks;
        header.folded_samples += all[i]->folded_samples;
        add_memory(now, all[i]->memory);
        if (all[i]->memory_at_mark)
            add_memory(at_mark, all[i]->memory_at_mark);
        else
            header.memory_at_mark = NULL;
    }
    header.is_counted &= !header.is_exact;
    struct list timeline = sum_timelines(snapshots, arena);
    PUBLISH_LIST(&header, timeline, timeline_count, timeline);
    return finish_merge(merge, &header);
}
