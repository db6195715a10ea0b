/* What grew between two snapshots.
 *
 * In two readings of one process, a sample that both hold cancels. So a part's change is first the
 * difference of its plain samples, which is exactly 0 where nothing happened. The estimator then
 * fits those differences to the exact change in each size class's count. Two runs have no sample
 * in common, and their change is the difference of their live figures. */
#include "profile/command/growth/merge.h"

#include "profile/inspect/snapshot/estimator.h"
#include "profile/record/amount.h"
#include "profile/support/math.h"

/* Another run's mark is before this one's start, but a mark_time of 0 would mean that none is set.
 */
#define FIRST_INSTANT 1e-9

typedef struct profalloc_amount amount;

/* What a part adds to its rows. The margins hold variances. */
struct part_growth {
    amount changed; /* the samples that only one reading has */
    /* Two readings do not say which chunks were freed, so they only bound what is live and new. */
    amount least_new, most_new;
    amount more_allocated;   /* than the samples show, to account for that */
    struct portion *portion; /* NULL unless its change was fitted */
};

struct comparison {
    struct merge merge;
    double seconds; /* between two readings */
    bool is_counted;
    struct population changes;
    struct room room;
};

#define EACH_FIELD(operation, a, b)                                              \
    ((amount){ operation((a).bytes, (b).bytes), operation((a).count, (b).count), \
               operation((a).bytes_margin, (b).bytes_margin),                    \
               operation((a).count_margin, (b).count_margin),                    \
               operation((a).samples, (b).samples) })
#define EXCESS(a, b) ((a) > (b) ? (a) - (b) : 0)

static amount excess(amount a, amount b)
{
    amount result = EACH_FIELD(EXCESS, a, b);
    if (result.samples == 0)
        result.bytes_margin = result.count_margin = 0;
    return result;
}

static amount lesser(amount a, amount b)
{
    return EACH_FIELD(LESSER, a, b);
}

static amount allocated_between(const struct merged_row *row)
{
    const struct profalloc_usage *earlier = &row->sides[EARLIER], *later = &row->sides[LATER];
    amount then = pfa_with_variances(earlier->unscaled_allocated, earlier);
    amount now = pfa_with_variances(later->unscaled_allocated, later);
    /* Fewer samples than before mean that the earlier ones were moved to a sum of old history. */
    return now.samples < then.samples    ? now
           : now.samples == then.samples ? (amount){ 0 }
                                         : excess(now, then);
}

static amount difference(const amount *now, const amount *then)
{
    return (amount){ now->bytes - then->bytes, now->count - then->count,
                     square_root(now->bytes_margin * now->bytes_margin +
                                 then->bytes_margin * then->bytes_margin),
                     square_root(now->count_margin * now->count_margin +
                                 then->count_margin * then->count_margin),
                     now->samples + then->samples };
}

static void compare_part(struct comparison *comparison, struct merged_row *row)
{
    struct part_growth *growth = row->note = NEW(comparison->changes.arena, struct part_growth, 1);
    const struct profalloc_usage *earlier = &row->sides[EARLIER], *later = &row->sides[LATER];
    amount then = pfa_with_variances(earlier->unscaled_live, earlier);
    amount now = pfa_with_variances(later->unscaled_live, later);
    amount most_old = later->oldest_age >= comparison->seconds ? lesser(now, then) : (amount){ 0 };
    amount least_old = lesser(excess(now, allocated_between(row)), most_old);
    growth->least_new = excess(now, most_old);
    growth->changed = growth->most_new = excess(now, least_old);
    amount_add(&growth->changed, excess(then, least_old));
    growth->changed.bytes = now.bytes - then.bytes;
    growth->changed.count = now.count - then.count;
    if (!comparison->is_counted || row->part.chunk_size == 0)
        return;
    /* The samples that came and went are taken to be like the part's others. */
    double chunks = later->live.count + earlier->live.count;
    double request = chunks > 0 ? (later->live.bytes + earlier->live.bytes) / chunks : 0;
    double range = (double)EXCESS(later->largest_allocated, later->smallest_allocated);
    struct portion portion = { .plain = growth->changed,
                               .chunk_size = (double)row->part.chunk_size,
                               .size_range = range,
                               .is_rest = row->part.site->stack->is_unsampled,
                               .request = request };
    /* And to stand for as many chunks as the two fits found. */
    double scale = now.count + then.count > 0 ? LESSER(chunks / (now.count + then.count), 1) : 1;
    portion.plain.bytes *= scale;
    portion.plain.count *= scale;
    portion.plain.count_margin *= scale * scale;
    portion.plain.bytes_margin =
        portion.plain.count_margin * (request * request + range * range / 4);
    struct stratum *stratum = pfa_population_count(&comparison->changes, row->part.chunk_size, 0);
    growth->portion = checked(pfa_stratum_add(&comparison->changes, stratum, portion));
    growth->portion->fitted.count = later->live.count - earlier->live.count;
}

/* What is live and new is at least the rise, and at most all that is live. */
static void bound_new(struct merged_row *row)
{
    struct part_growth *growth = row->note;
    const amount *change = growth->portion ? &growth->portion->fitted : &growth->changed;
    const amount *live = &row->sides[LATER].live;
    amount *least = &growth->least_new;
    /* A tally compares the fit with what the samples alone say. */
    if (growth->portion)
        growth->portion->plain = growth->changed;
    least->bytes = LESSER(GREATER(least->bytes, change->bytes), live->bytes);
    least->count = LESSER(GREATER(least->count, change->count), live->count);
    growth->more_allocated =
        excess((amount){ .bytes = least->bytes, .count = least->count }, allocated_between(row));
}

/* A row that has no sample in a reading may still have held some of that reading's heap. */
static amount live_in(const struct comparison *comparison, const struct merged_row *row,
                      enum side side, const struct profalloc_usage *allowances)
{
    amount live = row->sides[side].live;
    const amount *heap = &comparison->merge.total.sides[side].live;
    if (live.samples == 0) {
        live.bytes_margin += LESSER(allowances->bytes_allowance, heap->bytes + heap->bytes_margin);
        live.count_margin += LESSER(allowances->count_allowance, heap->count + heap->count_margin);
    }
    return live;
}

/* A change is also the difference of two live figures, which their counted totals bound. Where most
 * of the heap is new, that is the surer of the two estimates. */
static void bound_change(amount *change, amount now, amount then)
{
    amount other = difference(&now, &then);
    change->bytes_margin = LESSER(change->bytes_margin,
                                  other.bytes_margin + __builtin_fabs(other.bytes - change->bytes));
    change->count_margin = LESSER(change->count_margin,
                                  other.count_margin + __builtin_fabs(other.count - change->count));
}

/* Returns by how much live_since_mark may fall short, apart from sampling. */
static double finish_row(struct comparison *comparison, struct merged_row *row)
{
    struct profalloc_usage *usage = &row->sides[LATER];
    const struct profalloc_usage *earlier = &row->sides[EARLIER];
    if (!comparison->merge.is_one_process) {
        usage->change = difference(&usage->live, &earlier->live);
        usage->live_since_mark = usage->live;
        usage->allocated_since_mark = usage->allocated;
        return 0;
    }
    struct tally tally = { 0 };
    amount change = { 0 }, least = { 0 }, most = { 0 }, allocated = allocated_between(row);
    for (size_t i = 0; i < (row->note ? 1 : row->parts.count); i++) {
        const struct part_growth *part =
            row->note ? row->note : ((struct merged_row *)row->parts.items[i])->note;
        amount_add(&change, part->portion ? part->portion->fitted : part->changed);
        amount_add(&least, part->least_new);
        amount_add(&most, part->most_new);
        amount_add(&allocated, part->more_allocated);
        if (part->portion)
            pfa_tally_add(&tally, part->portion);
    }
    struct profalloc_usage allowances = {
        .bytes_allowance = GREATER(usage->bytes_allowance, earlier->bytes_allowance),
        .count_allowance = GREATER(usage->count_allowance, earlier->count_allowance),
    };
    usage->allocated_since_mark = pfa_with_margins(allocated, &allowances);
    usage->change = pfa_with_margins(change, &allowances);
    bool is_total = row == &comparison->merge.total;
    if (comparison->is_counted)
        pfa_tally_finish(&tally, &comparison->room, is_total ? NULL : &allowances, &usage->change);
    if (comparison->is_counted && !is_total)
        bound_change(&usage->change, live_in(comparison, row, LATER, &allowances),
                     live_in(comparison, row, EARLIER, &allowances));
    /* The lower bound, with a margin that reaches past the upper. */
    most = pfa_with_margins(most, &allowances);
    usage->live_since_mark =
        (amount){ least.bytes, least.count, most.bytes_margin + EXCESS(most.bytes, least.bytes),
                  most.count_margin + EXCESS(most.count, least.count), most.samples };
    return EXCESS(most.bytes, least.bytes);
}

static double finish_rows(struct comparison *comparison)
{
    struct merge *merge = &comparison->merge;
    const struct list *parts = &merge->parts.rows;
    for (size_t i = 0; merge->is_one_process && i < parts->count; i++)
        compare_part(comparison, parts->items[i]);
    pfa_population_fit_change(&comparison->changes);
    pfa_room_add(&comparison->room, &comparison->changes);
    for (size_t i = 0; merge->is_one_process && i < parts->count; i++)
        bound_new(parts->items[i]);
    const struct list *const tables[] = { parts, &merge->sites.rows, &merge->types.rows,
                                          &merge->threads.rows };
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (size_t i = 0; i < tables[table]->count; i++)
            finish_row(comparison, tables[table]->items[i]);
    }
    return finish_row(comparison, &merge->total);
}

struct growth find_growth(const struct profalloc_snapshot *earlier,
                          const struct profalloc_snapshot *later, struct arena *arena)
{
    const struct profalloc_snapshot *const snapshots[SIDES] = { earlier, later };
    struct growth growth = { .is_one_process = is_one_process(snapshots, arena) };
    if (growth.is_one_process && later->time < earlier->time)
        return growth;
    struct comparison *comparison = NEW(arena, struct comparison, 1);
    struct merge *merge = &comparison->merge;
    merge->catalog.arena = comparison->changes.arena = arena;
    merge->is_one_process = growth.is_one_process;
    comparison->seconds = later->time - earlier->time;
    comparison->is_counted = later->is_counted && (earlier->is_counted || earlier->is_exact);
    comparison->changes.rate = later->sample_rate;

    size_t *site_keys[SIDES];
    match_sites(snapshots, growth.is_one_process, arena, site_keys);
    merge_snapshot(merge, later, LATER, site_keys[LATER]);
    merge_snapshot(merge, earlier, EARLIER, site_keys[EARLIER]);
    growth.undecided_bytes = finish_rows(comparison);

    struct profalloc_snapshot *snapshot = finish_merge(merge, later);
    snapshot->mark_time = GREATER(growth.is_one_process ? earlier->time : 0, FIRST_INSTANT);
    snapshot->is_exact &= earlier->is_exact;
    snapshot->has_gaps |= earlier->has_gaps;
    snapshot->lost_samples += growth.is_one_process ? 0 : earlier->lost_samples;
    snapshot->other_malloc = later->other_malloc ? later->other_malloc : earlier->other_malloc;
    /* A core has no resident memory, and a process that has only now appeared had none. */
    bool has_both = (earlier->memory->resident != 0 || earlier->time == 0) &&
                    (later->memory->resident != 0 || later->time == 0);
    snapshot->memory_at_mark = has_both ? earlier->memory : NULL;
    for (size_t i = 0; !has_both && i < snapshot->mapping_site_count; i++)
        ((struct profalloc_mapping_site *)snapshot->mapping_sites[i])->resident_change = 0;
    growth.snapshot = snapshot;
    return growth;
}
