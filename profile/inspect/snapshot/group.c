/* Sums a snapshot's parts by site, type, thread and size. */
#include "profile/inspect/snapshot/calibrate.h"
#include "profile/record/size_buckets.h"
#include "profile/record/summaries.h"
#include "profile/record/tags.h"

/* The row for a key, which is made zeroed and listed when the key is new; or NULL. */
static void *row_for(struct arena *arena, struct map *map, struct list *list, uint64_t key,
                     size_t size)
{
    void *row = pfa_map_get(map, key);
    if (!row && (row = pfa_arena_allocate(arena, 1, size))) {
        pfa_map_put(arena, map, key, row);
        pfa_list_append(arena, list, row);
    }
    return row;
}

static bool holds_more(const struct profalloc_usage *a, const struct profalloc_usage *b)
{
    if (a->live.bytes != b->live.bytes)
        return a->live.bytes > b->live.bytes;
    return a->allocated.bytes > b->allocated.bytes;
}

static bool site_is_before(const void *a, const void *b, const void *unused)
{
    const struct site_row *first = a, *second = b;
    (void)unused;
    if (holds_more(&first->tally.usage, &second->tally.usage))
        return true;
    return !holds_more(&second->tally.usage, &first->tally.usage) &&
           first->stack_id < second->stack_id;
}

static bool type_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return holds_more(((const struct type_row *)a)->type.usage,
                      ((const struct type_row *)b)->type.usage);
}

static bool thread_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct thread_row *)a)->identity.number <
           ((const struct thread_row *)b)->identity.number;
}

static void list_threads(struct draft *draft, struct map *by_number)
{
    pfa_sort(&draft->arena, draft->threads.items, draft->threads.count, thread_is_before, NULL);
    for (size_t i = 0; i < draft->threads.count; i++) {
        struct thread_row *row = draft->threads.items[i];
        const struct thread_identity *identity = &row->identity;
        const struct thread_row *parent = pfa_map_get(by_number, identity->parent_number);
        row->thread = (struct profalloc_thread){
            .index = i,
            .number = identity->number,
            .name = identity->name,
            .system_id = identity->system_id,
            .has_ended = identity->has_ended,
            .parent_number = identity->parent_number,
            .parent_name = parent ? parent->identity.name : identity->parent_name,
            .parent = parent ? &parent->thread : NULL,
            .usage = &row->tally.usage,
        };
        pfa_map_put(&draft->arena, by_number, identity->number, row);
    }
}

static void describe_type(struct type_row *row, const struct part_row *part)
{
    union account_key key = part->key;
    row->type.usage = &row->tally.usage;
    if (key.tag != NO_TAG)
        row->type.name = part->tag_name;
    else if (key.size_class == FOLDED_SIZES)
        row->type.name = "(folded history)";
    else
        row->type.size_class = SIZE_OF_CLASS(key.size_class);
}

static void sum_parts(struct draft *draft)
{
    struct arena *arena = &draft->arena;
    struct map sites = { 0 }, types = { 0 }, threads = { 0 };
    list_threads(draft, &threads);
    for (size_t i = 0; i < draft->parts.count; i++) {
        struct part_row *row = draft->parts.items[i];
        union account_key key = row->key;
        uint64_t type_key = key.tag != NO_TAG ? key.tag : (uint64_t)MOST_TAGS + key.size_class;
        struct site_row *site = row_for(arena, &sites, &draft->sites, key.stack_id, sizeof *site);
        struct type_row *type = row_for(arena, &types, &draft->types, type_key, sizeof *type);
        struct thread_row *thread = pfa_map_get(&threads, row->thread_number);
        if (arena->has_failed)
            return;
        row->part = (struct profalloc_part){ &site->site, &thread->thread, &type->type,
                                             &row->tally.usage, 0 };
        if (row->thread_number == PROFALLOC_THREAD_OTHERS)
            draft->snapshot.folded_samples += row->tally.usage.allocated.samples;
        site->stack_id = key.stack_id;
        site->site.usage = &site->tally.usage;
        site->site.part_count++;
        if (row->reached_peak_at != 0 &&
            (site->reached_peak_at == 0 || row->reached_peak_at < site->reached_peak_at))
            site->reached_peak_at = row->reached_peak_at;
        describe_type(type, row);
        struct tally *const sums[] = { &site->tally, &type->tally, &thread->tally, &draft->total };
        for (size_t j = 0; j < COUNT_OF(sums); j++)
            pfa_tally_add(sums[j], &row->tally);
    }
}

static void give_sites_their_parts(struct draft *draft)
{
    for (size_t i = 0; i < draft->parts.count; i++) {
        const struct profalloc_part *part = draft->parts.items[i];
        struct site_row *row = (struct site_row *)part->site;
        if (!row->site.parts)
            row->site.parts =
                ARENA_NEW(&draft->arena, const struct profalloc_part *, row->site.part_count);
        if (row->site.parts)
            ((const struct profalloc_part **)row->site.parts)[row->filled_parts++] = part;
    }
}

/* The histogram of some unfinished parts. Returns the bars, and their number in `count`. */
static const struct profalloc_bucket *const *histogram_of(struct arena *arena, const void *parts,
                                                          size_t part_count, uint32_t in_use,
                                                          size_t *count)
{
    const struct part_row *const *rows = parts;
    for (size_t i = 0; i < part_count; i++)
        in_use |= (uint32_t)1 << rows[i]->key.bucket;
    *count = count_bits(in_use);
    struct profalloc_bucket *bars = ARENA_NEW(arena, struct profalloc_bucket, *count);
    const struct profalloc_bucket **list =
        ARENA_NEW(arena, const struct profalloc_bucket *, *count);
    if (!bars || !list)
        return NULL;
    for (size_t i = 0; i < part_count; i++) {
        uint32_t smaller = in_use & (((uint32_t)1 << rows[i]->key.bucket) - 1);
        amount_add(&bars[count_bits(smaller)].live, rows[i]->tally.usage.live);
        amount_add(&bars[count_bits(smaller)].allocated, rows[i]->tally.usage.allocated);
    }
    for (size_t i = 0; in_use; i++, in_use &= in_use - 1) {
        unsigned bucket = lowest_bit(in_use);
        bars[i].from_size = bucket == 0 ? 0 : bucket_limits[bucket - 1] + 1;
        bars[i].to_size = bucket_limits[bucket];
        pfa_amount_finish(&bars[i].live);
        pfa_amount_finish(&bars[i].allocated);
        list[i] = &bars[i];
    }
    return list;
}

void pfa_draft_group(struct draft *draft)
{
    struct arena *arena = &draft->arena;
    struct peak_reading peak = draft->census->peak;
    struct calibration calibration = pfa_draft_calibrate(draft, &peak);
    sum_parts(draft);
    if (!arena->has_failed)
        give_sites_their_parts(draft);
    if (arena->has_failed)
        return;
    pfa_sort(arena, draft->sites.items, draft->sites.count, site_is_before, NULL);
    pfa_sort(arena, draft->types.items, draft->types.count, type_is_before, NULL);

    draft->snapshot.buckets =
        histogram_of(arena, draft->parts.items, draft->parts.count,
                     ((uint32_t)1 << SIZE_BUCKETS) - 1, &draft->snapshot.bucket_count);
    for (size_t i = 0; i < draft->sites.count; i++) {
        struct site_row *row = draft->sites.items[i];
        row->site.index = i;
        row->site.buckets =
            histogram_of(arena, row->site.parts, row->site.part_count, 0, &row->site.bucket_count);
        pfa_tally_finish(&row->tally, &calibration, false);
    }
    for (size_t i = 0; i < draft->types.count; i++) {
        struct type_row *row = draft->types.items[i];
        row->type.index = i;
        pfa_tally_finish(&row->tally, &calibration, false);
    }
    for (size_t i = 0; i < draft->threads.count; i++)
        pfa_tally_finish(&((struct thread_row *)draft->threads.items[i])->tally, &calibration,
                         false);
    for (size_t i = 0; i < draft->parts.count; i++)
        pfa_tally_finish(&((struct part_row *)draft->parts.items[i])->tally, &calibration, false);
    pfa_tally_finish(&draft->total, &calibration, true);
    if (calibration.live_variance != 0) {
        struct profalloc_amount *live = &draft->total.usage.live;
        live->count_margin = __builtin_fabs(live->count - (double)draft->census->live_chunks);
    }
    /* With too few samples to scale, the sites fall short of the peak. */
    double *at_peak = &draft->total.usage.at_peak.bytes;
    if (peak.is_counted)
        *at_peak = GREATER(*at_peak, (double)peak.bytes);
    if (!draft->snapshot.is_exact)
        draft->peak = (uint64_t)LESSER(*at_peak + 0.5, 0x1p63);
}
