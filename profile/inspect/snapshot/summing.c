/* Gives the parts their fitted figures, and sums them by site, type, thread and size. Every row is
 * the sum of its parts, so every table adds up; only the margins are worked out for each row. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/support/math.h"
#include "profile/support/usage.h"

/* An amount, and the groups that it is made of. */
struct source {
    size_t offset;
    enum group first, last;
};

enum { LIVE, UNREACHABLE, DIRECTLY_UNREACHABLE, PINNED, PEAK, SOURCES };
static const struct source sources[SOURCES] = {
    { offsetof(struct profalloc_usage, live), REACHABLE, DIRECTLY_LEAKED },
    { offsetof(struct profalloc_usage, unreachable), INDIRECTLY_LEAKED, DIRECTLY_LEAKED },
    { offsetof(struct profalloc_usage, directly_unreachable), DIRECTLY_LEAKED, DIRECTLY_LEAKED },
    { offsetof(struct profalloc_usage, pinned), PINNING, PINNING },
    { offsetof(struct profalloc_usage, at_peak), AT_PEAK, AT_PEAK },
};

struct summing {
    struct draft *draft;
    struct room rooms[SOURCES];
    bool is_fitted[SOURCES];
};

/* Some parts: those of a row, or only the first of them, or only those in one bucket. */
struct selection {
    const struct part_row *first;
    enum table_of_parts table;
    bool is_single;
    uint64_t bucket_limit; /* 0 for any */
};

static struct profalloc_amount *amount_in(struct profalloc_usage *usage, size_t source)
{
    return (struct profalloc_amount *)((char *)usage + sources[source].offset);
}

static const struct part_row *selected(const struct selection *parts, const struct part_row *row)
{
    while (row && parts->bucket_limit != 0 && row->bar.to_size != parts->bucket_limit)
        row = row->next[parts->table];
    return row;
}

static const struct part_row *after(const struct selection *parts, const struct part_row *row)
{
    return parts->is_single ? NULL : selected(parts, row->next[parts->table]);
}

static void fit_group(struct draft *draft, enum group group)
{
    struct population *population = &draft->groups[group];
    pfa_population_fit(population);
    for (size_t i = 0; i < population->strata.count; i++) {
        struct stratum *stratum = population->strata.items[i];
        if (stratum->rest.fitted.count == 0 || stratum->rest.owner)
            continue;
        struct part_row *row = pfa_draft_unsampled_part(draft, stratum);
        if (row)
            give_portion(row, &stratum->rest);
    }
}

static bool is_of(const struct draft *draft, const struct portion *portion, size_t source)
{
    return portion->stratum->population >= &draft->groups[sources[source].first] &&
           portion->stratum->population <= &draft->groups[sources[source].last];
}

/* Adds the portions' fitted figures, less their plain ones if the amount has those already. */
static void add_fit(const struct draft *draft, struct part_row *row, size_t source, bool has_plain)
{
    struct profalloc_amount *amount = amount_in(&row->usage, source);
    for (const struct portion *at = row->portions; at; at = at->next_of_owner) {
        if (!is_of(draft, at, source))
            continue;
        amount->bytes += at->fitted.bytes - has_plain * at->plain.bytes;
        amount->count += at->fitted.count - has_plain * at->plain.count;
        amount->samples += has_plain ? 0 : at->plain.samples;
    }
}

/* A site that allocated again and again while the rate was still fine may have gone on since, and
 * drawn no sample. So if chunks of its size are left to no site, it allows for those. */
static void allow_for_rest(const struct draft *draft, struct part_row *row)
{
    enum { LEAST_REPEATS = 4 };
    struct profalloc_usage *usage = &row->usage, more = { 0 };
    if (!draft->snapshot.is_counted || row->part.chunk_size == 0 ||
        usage->allocated.samples < LEAST_REPEATS)
        return;
    const struct stratum *stratum =
        pfa_map_get(&draft->groups[REACHABLE].by_number, stratum_of(row->part.chunk_size));
    if (!stratum)
        return;
    more.count_allowance = LESSER(stratum->rest.fitted.count,
                                  ALLOWANCE_PER_DEVIATION * square_root(stratum->stranger[COUNT]));
    more.bytes_allowance = more.count_allowance * (double)stratum->chunk_size;
    /* Adding a row that holds nothing widens each margin to the greater allowance. */
    more.live = pfa_with_margins(more.live, &more);
    more.unscaled_live = more.unscaled_allocated = more.at_peak = more.change = more.live;
    more.live_since_mark = more.allocated_since_mark = more.live;
    pfa_usage_add(usage, &more);
}

/* What is live of the allocations since the mark keeps its share of `live`. */
static void follow_live(double before, double now, double *since_mark, double *allocated_since_mark)
{
    double more = before > 0 ? *since_mark * (now / before - 1) : 0;
    *since_mark = LESSER(*since_mark + more, now);
    *allocated_since_mark = GREATER(*allocated_since_mark + more, *since_mark);
}

static void fit_live(const struct draft *draft, struct part_row *row)
{
    struct profalloc_usage *usage = &row->usage;
    struct profalloc_amount before = usage->live, *live = &usage->live;
    *live = usage->unscaled_live;
    add_fit(draft, row, LIVE, true);
    usage->untouched =
        before.bytes > 0 ? live->bytes * LESSER(usage->untouched / before.bytes, 1) : 0;
    follow_live(before.bytes, live->bytes, &usage->live_since_mark.bytes,
                &usage->allocated_since_mark.bytes);
    follow_live(before.count, live->count, &usage->live_since_mark.count,
                &usage->allocated_since_mark.count);
}

/* What was freed is known only from the samples; but all that was live at once was allocated. */
static void fit_allocated(struct profalloc_usage *usage)
{
    const struct profalloc_amount *all = &usage->unscaled_allocated, *plain = &usage->unscaled_live;
    double bytes = GREATER(all->bytes - plain->bytes, 0) + usage->live.bytes;
    double count = GREATER(all->count - plain->count, 0) + usage->live.count;
    usage->allocated.bytes = GREATER(bytes, usage->at_peak.bytes);
    usage->allocated.count = GREATER(count, usage->at_peak.count);
}

/* That of the samples which were freed, and that of what is live. */
static double margin_of_allocated(double all, double plain_live, double live, double allowance)
{
    live = GREATER(live, allowance);
    return square_root(GREATER(all * all - plain_live * plain_live, 0) + live * live);
}

/* For a usage that has the sums of the parts. */
static void set_margins(const struct summing *summing, const struct selection *parts,
                        struct profalloc_usage *usage)
{
    const struct draft *draft = summing->draft;
    for (size_t source = 0; source < SOURCES; source++) {
        struct tally tally = { 0 };
        if (!summing->is_fitted[source])
            continue;
        for (const struct part_row *row = selected(parts, parts->first); row;
             row = after(parts, row)) {
            for (const struct portion *at = row->portions; at; at = at->next_of_owner) {
                if (is_of(draft, at, source))
                    pfa_tally_add(&tally, at);
            }
        }
        bool has_whole_classes = parts->table == IN_TOTAL || parts->table == BY_BUCKET;
        pfa_tally_finish(&tally, &summing->rooms[source], has_whole_classes ? NULL : usage,
                         amount_in(usage, source));
    }
    const struct profalloc_amount *all = &usage->unscaled_allocated, *plain = &usage->unscaled_live;
    usage->allocated.bytes_margin = margin_of_allocated(
        all->bytes_margin, plain->bytes_margin, usage->live.bytes_margin, usage->bytes_allowance);
    usage->allocated.count_margin = margin_of_allocated(
        all->count_margin, plain->count_margin, usage->live.count_margin, usage->count_allowance);
    if (draft->is_at_peak)
        usage->at_peak = usage->live;
    /* The count finds the peak's moment only to within a step, so what was freed may be missing. */
    double missed = LESSER(draft->peak_doubt, parts->table == IN_TOTAL ? draft->peak_doubt
                                                                       : all->bytes - plain->bytes);
    double *margin = &usage->at_peak.bytes_margin;
    if (missed > 0 && (draft->is_at_peak || summing->is_fitted[PEAK]))
        *margin = square_root(*margin * *margin + missed * missed);
    if (draft->snapshot.mark_time == 0) {
        usage->change = usage->live_since_mark = usage->live;
        usage->allocated_since_mark = usage->allocated;
    }
}

static void sum_row(const struct summing *summing, struct selection parts,
                    struct profalloc_usage *sum)
{
    const struct profalloc_snapshot *snapshot = &summing->draft->snapshot;
    *sum = (struct profalloc_usage){ 0 };
    /* The heap as a whole also has the sites that never drew a sample. */
    if (parts.table == IN_TOTAL && !snapshot->is_exact && snapshot->sample_rate > 1) {
        sum->bytes_allowance = ALLOWANCE_PER_DEVIATION * (double)snapshot->sample_rate;
        sum->live.bytes_margin = sum->at_peak.bytes_margin = sum->bytes_allowance;
        sum->change = sum->live_since_mark = sum->allocated_since_mark = sum->live;
    }
    const struct list *threads = &summing->draft->threads;
    for (size_t i = 0; parts.table == IN_TOTAL && i < threads->count; i++)
        pfa_usage_add(sum, &((const struct thread_row *)threads->items[i])->usage);
    for (const struct part_row *row = selected(&parts, parts.first); row && parts.table != IN_TOTAL;
         row = after(&parts, row))
        pfa_usage_add(sum, &row->usage);
    set_margins(summing, &parts, sum);
}

/* The bars of a site's buckets that are in use; without a site, all those of the heap. */
static struct list histogram_of(const struct summing *summing, const struct site_row *site)
{
    struct arena *arena = &summing->draft->arena;
    uint32_t in_use = site ? 0 : ((uint32_t)1 << SIZE_BUCKETS) - 1;
    for (const struct part_row *row = site ? site->parts : NULL; row; row = row->next[BY_SITE])
        in_use |= (uint32_t)1 << bucket_of(row->bar.to_size);
    struct profalloc_bucket *bars = ARENA_NEW(arena, struct profalloc_bucket, count_bits(in_use));
    struct list list = { .items = ARENA_NEW(arena, void *, count_bits(in_use)) };
    for (; bars && list.items && in_use; in_use &= in_use - 1) {
        unsigned bucket = lowest_bit(in_use);
        struct profalloc_usage usage;
        sum_row(summing,
                (struct selection){ .first = site ? site->parts
                                                  : summing->draft->parts_by_bucket[bucket],
                                    .table = site ? BY_SITE : BY_BUCKET,
                                    .bucket_limit = bucket_limits[bucket] },
                &usage);
        *bars = (struct profalloc_bucket){ bucket == 0 ? 0 : bucket_limits[bucket - 1] + 1,
                                           bucket_limits[bucket], usage.live, usage.allocated };
        list.items[list.count++] = bars++;
    }
    return list;
}

static void sum_site(const struct summing *summing, struct site_row *row)
{
    struct arena *arena = &summing->draft->arena;
    struct profalloc_site *site = &row->site;
    /* Most sites have one part, and share all its figures. */
    row->only_part = &row->parts->part;
    row->only_bar = &row->parts->bar;
    site->usage = &row->parts->usage;
    site->parts = &row->only_part;
    site->buckets = &row->only_bar;
    site->bucket_count = 1;
    if (site->part_count == 1)
        return;
    const struct profalloc_part **parts =
        ARENA_NEW(arena, const struct profalloc_part *, site->part_count);
    struct profalloc_usage *usage = ARENA_NEW(arena, struct profalloc_usage, 1);
    if (!parts || !usage)
        return;
    size_t place = site->part_count;
    for (const struct part_row *part = row->parts; part; part = part->next[BY_SITE])
        parts[--place] = &part->part;
    sum_row(summing, (struct selection){ .first = row->parts, .table = BY_SITE }, usage);
    site->usage = usage;
    site->parts = parts;
    struct list bars = histogram_of(summing, row);
    PUBLISH_LIST(site, buckets, bucket_count, bars);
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
    return holds_more(first->site.usage, second->site.usage) ||
           (!holds_more(second->site.usage, first->site.usage) &&
            first->stack_id < second->stack_id);
}

static bool type_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return holds_more(&((const struct type_row *)a)->usage, &((const struct type_row *)b)->usage);
}

static bool thread_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct thread_row *)a)->thread.number <
           ((const struct thread_row *)b)->thread.number;
}

/* Each kind of row starts with its index. */
static void put_in_order(struct draft *draft, struct list *rows,
                         bool (*is_before)(const void *, const void *, const void *))
{
    pfa_sort(&draft->estimates, rows->items, rows->count, is_before, NULL);
    for (size_t i = 0; i < rows->count; i++)
        *(size_t *)rows->items[i] = i;
}

static void fit_parts(struct summing *summing, bool is_first)
{
    struct draft *draft = summing->draft;
    /* While sampling was off, chunks were allocated that must be in no figure. */
    for (enum group group = !draft->snapshot.is_counted; group < (is_first ? GROUPS : PINNING);
         group++)
        fit_group(draft, group);
    for (size_t source = 0; source < SOURCES; source++) {
        for (enum group group = sources[source].first; group <= sources[source].last; group++) {
            pfa_room_add(&summing->rooms[source], &draft->groups[group]);
            summing->is_fitted[source] |= draft->groups[group].strata.count != 0;
        }
    }
    summing->is_fitted[LIVE] &= draft->snapshot.is_counted != 0;
    double live = 0, peak = 0;
    for (struct part_row *row = draft->parts; row; row = row->next[IN_TOTAL]) {
        allow_for_rest(draft, row);
        fit_live(draft, row);
        add_fit(draft, row, is_first ? PINNED : UNREACHABLE, is_first);
        add_fit(draft, row, is_first ? PEAK : DIRECTLY_UNREACHABLE, is_first);
        live += row->usage.live.bytes;
        peak += row->usage.at_peak.bytes;
    }
    /* The peak is reported in steps, so a heap that is at its highest may be past it. */
    draft->is_at_peak |= live > peak;
    for (struct part_row *row = draft->parts; row; row = row->next[IN_TOTAL]) {
        if (draft->is_at_peak)
            row->usage.at_peak = row->usage.live;
        fit_allocated(&row->usage);
        set_margins(summing, &(struct selection){ .first = row, .is_single = true }, &row->usage);
    }
}

/* The census had the rounding from the plain samples. */
static void fit_rounding(struct draft *draft)
{
    double rounding = (double)draft->memory.rounding;
    const struct list *strata = &draft->groups[REACHABLE].strata;
    for (size_t i = 0; draft->snapshot.is_counted && i < strata->count; i++) {
        const struct stratum *stratum = strata->items[i];
        rounding += stratum->usable_bytes - stratum->rest.fitted.bytes;
        for (const struct portion *at = stratum->portions; at; at = at->next)
            rounding -= at->fitted.bytes + at->plain.count * at->chunk_size - at->plain.bytes;
    }
    uint64_t in_chunks = draft->memory.live + draft->memory.rounding;
    draft->memory.rounding = (uint64_t)LESSER(GREATER(rounding + 0.5, 0), (double)in_chunks);
    draft->memory.live = in_chunks - draft->memory.rounding;
}

static void bound_row(const struct draft *draft, const struct profalloc_usage *row)
{
    struct profalloc_usage *usage = (struct profalloc_usage *)row;
    pfa_bound_margins(usage, &draft->total);
    if (draft->snapshot.mark_time == 0)
        usage->change = usage->live;
}

static void bound_rows(const struct draft *draft)
{
    for (const struct part_row *row = draft->parts; row; row = row->next[IN_TOTAL])
        bound_row(draft, &row->usage);
    for (size_t i = 0; i < draft->sites.count; i++)
        bound_row(draft, ((const struct profalloc_site *)draft->sites.items[i])->usage);
    for (size_t i = 0; i < draft->types.count; i++)
        bound_row(draft, ((const struct profalloc_type *)draft->types.items[i])->usage);
    for (size_t i = 0; i < draft->threads.count; i++)
        bound_row(draft, ((const struct profalloc_thread *)draft->threads.items[i])->usage);
}

void pfa_draft_estimate(struct draft *draft)
{
    struct summing summing = { .draft = draft };
    bool is_first = !draft->snapshot.total;
    fit_parts(&summing, is_first);
    if (is_first)
        fit_rounding(draft);
    for (size_t i = 0; i < draft->sites.count && !draft->arena.has_failed; i++)
        sum_site(&summing, draft->sites.items[i]);
    if (draft->arena.has_failed)
        return;
    for (size_t i = 0; i < draft->types.count; i++) {
        struct type_row *row = draft->types.items[i];
        sum_row(&summing, (struct selection){ .first = row->parts, .table = BY_TYPE }, &row->usage);
    }
    for (size_t i = 0; i < draft->threads.count; i++) {
        struct thread_row *row = draft->threads.items[i];
        sum_row(&summing, (struct selection){ .first = row->parts, .table = BY_THREAD },
                &row->usage);
    }
    sum_row(&summing, (struct selection){ .first = draft->parts, .table = IN_TOTAL },
            &draft->total);
    struct list bars = histogram_of(&summing, NULL);
    PUBLISH_LIST(&draft->snapshot, buckets, bucket_count, bars);
    if (draft->snapshot.is_counted)
        bound_rows(draft);
    put_in_order(draft, &draft->sites, site_is_before);
    put_in_order(draft, &draft->types, type_is_before);
    put_in_order(draft, &draft->threads, thread_is_before);
    if (!draft->snapshot.is_exact || draft->is_at_peak)
        draft->peak = (uint64_t)LESSER(draft->total.at_peak.bytes + 0.5, 0x1p63);
    draft->arena.has_failed |= draft->estimates.has_failed;
}

bool pfa_snapshot_finish_leaks(const struct profalloc_snapshot *snapshot)
{
    struct draft *draft = (struct draft *)snapshot;
    double old_peak = (double)draft->peak;
    pfa_draft_estimate(draft);
    if (!draft->arena.has_failed)
        pfa_draft_publish(draft);
    /* The moments follow the figures that were fitted again. */
    for (size_t i = 0; i < snapshot->peak_count; i++)
        ((struct profalloc_moment *)snapshot->peaks[i])->bytes = (double)draft->peak;
    for (size_t i = 0; i < snapshot->timeline_count; i++) {
        double *bytes = (double *)&snapshot->timeline[i]->bytes;
        if (i + 1 == snapshot->timeline_count)
            *bytes = draft->total.live.bytes;
        else if (*bytes >= LESSER(old_peak, (double)draft->peak))
            *bytes = (double)draft->peak;
    }
    return !draft->arena.has_failed;
}
