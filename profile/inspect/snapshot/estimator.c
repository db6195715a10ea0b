/* Fits samples to counts, and works out the margins. estimator.h has the idea. */
#include "profile/inspect/snapshot/estimator.h"

#include "profile/record/amount.h"
#include "profile/support/math.h"
#include "profile/support/usage.h"

/* A count this many deviations above what the samples suggest comes about once in 2,000 times. The
 * excess is then more likely that of a site with no sample, and is left to the rest. */
#define MOST_DEVIATIONS 3.3
/* That is likely sooner where such a site's sample would weigh this much more than those seen. */
#define HEAVY_STRANGER 4
/* Less is what a saved profile's rounding leaves. */
#define LEAST_GAP 0.5
/* A site with fewer samples in a size class may well have none in the next. */
#define FEW_SAMPLES 4.5
/* Size classes go in steps of 16 bytes, or of at most a fifth. */
#define FINEST_STEP 16.0
#define WIDEST_STEP 0.2

static double squared(double value)
{
    return value * value;
}

static double ratio(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : 0;
}

static double figure_of(const struct profalloc_amount *amount, enum measure measure)
{
    return measure == BYTES ? amount->bytes : amount->count;
}

static double variance_of(const struct profalloc_amount *amount, enum measure measure)
{
    return measure == BYTES ? amount->bytes_margin : amount->count_margin;
}

static double mean_size(const struct portion *portion)
{
    return portion->request > 0 ? portion->request
                                : ratio(portion->plain.bytes, portion->plain.count);
}

/* A sample of weight w infers w - 1 chunks, with the variance w(w - 1). So this is a mean in which
 * the heavy samples count most. */
static double typical_weight(const struct profalloc_amount *samples)
{
    return GREATER(ratio(samples->count_margin, inferred_count(samples)), 1);
}

static double variance_of_one(const struct profalloc_amount *samples, enum measure measure)
{
    double weight = typical_weight(samples);
    return weight * (weight - 1) * ratio(variance_of(samples, measure), samples->count_margin);
}

static struct profalloc_amount sample_at_rate(double size, uint64_t rate)
{
    double weight = rate > 1 ? 1 / one_minus_exp_of_minus(size / (double)rate) : 1;
    double variance = weight * (weight - 1);
    return (struct profalloc_amount){ weight * size, weight, variance * size * size, variance, 1 };
}

struct stratum *pfa_population_count(struct population *population, uint64_t chunk_size,
                                     int64_t chunks)
{
    unsigned number = stratum_of(chunk_size);
    double size = (double)chunk_size;
    struct stratum *stratum = pfa_map_get(&population->by_number, number);
    if (!stratum) {
        if (!(stratum = ARENA_NEW(population->arena, struct stratum, 1)) ||
            !pfa_map_put(population->arena, &population->by_number, number, stratum) ||
            !pfa_list_append(population->arena, &population->strata, stratum))
            return NULL;
        struct profalloc_amount stranger = sample_at_rate(size, population->rate);
        stratum->stranger[COUNT] = stranger.count_margin;
        stratum->stranger[BYTES] = stranger.bytes_margin;
        stratum->population = population;
        stratum->chunk_size = chunk_size;
        stratum->most_rounding = GREATER(FINEST_STEP, size * WIDEST_STEP);
        stratum->rest = (struct portion){ .stratum = stratum, .is_rest = true };
    }
    stratum->chunks += (double)chunks;
    stratum->usable_bytes += (double)chunks * size;
    return stratum;
}

struct portion *pfa_stratum_add(struct population *population, struct stratum *stratum,
                                struct portion portion)
{
    struct portion *copy = stratum ? ARENA_NEW(population->arena, struct portion, 1) : NULL;
    if (!copy)
        return NULL;
    *copy = portion;
    copy->stratum = stratum;
    copy->next = stratum->portions;
    copy->fitted = portion.plain;
    return stratum->portions = copy;
}

struct portion *pfa_population_sample(struct population *population, uint64_t chunk_size,
                                      const struct sample *sample, void *owner)
{
    return pfa_stratum_add(population, pfa_population_count(population, chunk_size, 0),
                           (struct portion){ .owner = owner,
                                             .plain = amount_of_sample(sample),
                                             .request = (double)sample->requested_size,
                                             .chunk_size = (double)chunk_size });
}

/* Requests in a rest are taken to lie halfway between the bounds of its size class. */
static void set_rest(struct stratum *stratum, double chunks, double usable_bytes)
{
    stratum->rest.chunk_size = (double)stratum->chunk_size;
    stratum->rest.fitted = (struct profalloc_amount){
        .bytes = usable_bytes - chunks * stratum->most_rounding / 2,
        .count = chunks,
    };
}

/* Sums the variances, and finds how the requests vary among the samples. */
static void sum_up(struct stratum *stratum)
{
    double weights = 0, roundings = 0, squares = 0;
    stratum->variance[COUNT] = stratum->variance[BYTES] = 0;
    for (struct portion *portion = stratum->portions; portion; portion = portion->next) {
        const struct profalloc_amount *fitted = &portion->fitted;
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            double variance = variance_of(fitted, measure);
            stratum->variance[measure] += variance;
            stratum->stranger[measure] =
                GREATER(stratum->stranger[measure], variance / (double)GREATER(fitted->samples, 1));
        }
        double size = mean_size(portion);
        double mean_square = ratio(fitted->bytes_margin, fitted->count_margin);
        double within =
            LESSER(GREATER(mean_square - size * size, 0), squared(portion->size_range / 2));
        double rounding = portion->chunk_size - size;
        weights += fitted->count_margin;
        roundings += fitted->count_margin * rounding;
        squares += fitted->count_margin * (rounding * rounding + within);
    }
    stratum->mean_rounding = ratio(roundings, weights);
    stratum->rounding_variance =
        GREATER(ratio(squares, weights) - squared(stratum->mean_rounding), 0);
}

/* The chunks that a portion infers, before they are scaled. A gap between samples and count is most
 * likely the fault of the heaviest samples, so `tilt` moves each in proportion to its weight. */
static double tilted(const struct portion *portion, double tilt)
{
    double factor = 1 + tilt * typical_weight(&portion->plain) * portion->chunk_size;
    return inferred_count(&portion->plain) * GREATER(factor, 0);
}

static void fit_portion(struct portion *portion, double count, double count_for_bytes)
{
    const struct profalloc_amount *plain = &portion->plain;
    double inferred = inferred_count(plain);
    double variance =
        count + squared(ratio(count, inferred)) * GREATER(plain->count_margin - inferred, 0);
    portion->fitted = (struct profalloc_amount){
        .bytes = (plain->count + count_for_bytes - inferred) * mean_size(portion),
        .count = plain->count + count - inferred,
        .bytes_margin = variance * ratio(plain->bytes_margin, plain->count_margin),
        .count_margin = variance,
        .samples = plain->samples,
    };
}

static void fit_stratum(struct stratum *stratum)
{
    double chunks = stratum->chunks, bytes = stratum->usable_bytes; /* that are no samples */
    double expected = 0, variance = 0, heaviest = 0;                /* in usable bytes */
    for (struct portion *portion = stratum->portions; portion; portion = portion->next) {
        const struct profalloc_amount *plain = &portion->plain;
        double inferred = inferred_count(plain) * portion->chunk_size;
        double weight = typical_weight(plain) * portion->chunk_size;
        chunks -= (double)plain->samples;
        bytes -= (double)plain->samples * portion->chunk_size;
        expected += inferred;
        variance += inferred * weight;
        heaviest = inferred > 0 ? GREATER(heaviest, weight) : heaviest;
    }
    bytes = bytes >= 1 ? bytes : 0;
    chunks = stratum->lacks_count ? bytes / FINEST_STEP : GREATER(chunks, 0);
    stratum->unsampled[COUNT] = chunks;
    stratum->unsampled[BYTES] = bytes;

    /* The variance is the one that the count implies, as in Wilson's interval. */
    double gap = bytes - expected;
    bool may_hide_more = stratum->stranger[BYTES] > squared(HEAVY_STRANGER * heaviest);
    double deviation =
        square_root(bytes * ratio(variance, expected) + stratum->total_doubt * (expected > 0));
    bool has_rest = gap > (may_hide_more ? DEVIATIONS : MOST_DEVIATIONS) * deviation;
    double tilt = has_rest || bytes == 0 ? 0 : GREATER(ratio(gap, variance), -ratio(1, heaviest));
    double tilted_chunks = 0, tilted_bytes = 0;
    for (struct portion *portion = stratum->portions; portion; portion = portion->next) {
        tilted_chunks += tilted(portion, tilt);
        tilted_bytes += tilted(portion, tilt) * portion->chunk_size;
    }
    double bytes_scale = has_rest ? 1 : ratio(bytes, tilted_bytes);
    double count_scale =
        has_rest || stratum->lacks_count ? bytes_scale : ratio(chunks, tilted_chunks);
    for (struct portion *portion = stratum->portions; portion; portion = portion->next) {
        double count = tilted(portion, tilt);
        fit_portion(portion, count * count_scale, count * bytes_scale);
    }
    double rest_chunks = stratum->lacks_count ? GREATER(gap / (double)stratum->chunk_size, 1)
                                              : GREATER(chunks - tilted_chunks, 0);
    set_rest(stratum, has_rest ? rest_chunks : 0, has_rest ? gap : 0);
    sum_up(stratum);
}

void pfa_population_fit(struct population *population)
{
    for (size_t i = 0; i < population->strata.count; i++)
        fit_stratum(population->strata.items[i]);
}

/* Only the portions whose samples have changed share the gap, so that the others show no growth. If
 * those samples cannot account for it, the differences of the fitted counts stand. */
static void fit_change(struct stratum *stratum)
{
    double gap = 0, variance = 0, heaviest = 0;
    for (struct portion *portion = stratum->portions; portion; portion = portion->next) {
        gap += portion->fitted.count - portion->plain.count;
        variance += portion->plain.count_margin;
        heaviest =
            GREATER(heaviest, ratio(portion->plain.count_margin, (double)portion->plain.samples));
    }
    double size = __builtin_fabs(gap);
    if (size < LEAST_GAP)
        size = gap = 0;
    bool is_unexplained =
        size > MOST_DEVIATIONS * square_root(variance + size * square_root(heaviest));
    for (struct portion *portion = stratum->portions; portion; portion = portion->next) {
        const struct profalloc_amount *plain = &portion->plain;
        double more = is_unexplained ? portion->fitted.count - plain->count
                                     : gap * ratio(plain->count_margin, variance);
        double request = portion->request;
        /* Samples that stand for more chunks than their weights say are also less sure. */
        double doubt = more * more / (double)(is_unexplained ? 1 : GREATER(plain->samples, 1));
        if (portion->is_rest) {
            stratum->rest.fitted.count += __builtin_fabs(more);
            doubt = 0;
        }
        portion->fitted =
            (struct profalloc_amount){ plain->bytes + more * request, plain->count + more,
                                       plain->bytes_margin + doubt * request * request,
                                       plain->count_margin + doubt, plain->samples };
    }
    sum_up(stratum);
    /* Chunks can have come and gone, so no count bounds a row's change. */
    stratum->unsampled[COUNT] = stratum->unsampled[BYTES] = 0x1p64;
}

void pfa_population_fit_change(struct population *population)
{
    for (size_t i = 0; i < population->strata.count; i++)
        fit_change(population->strata.items[i]);
}

void pfa_room_add(struct room *room, const struct population *fitted)
{
    for (size_t i = 0; i < fitted->strata.count; i++) {
        const struct stratum *stratum = fitted->strata.items[i];
        double rest = stratum->rest.fitted.count;
        room->unsampled[COUNT] += stratum->unsampled[COUNT];
        room->unsampled[BYTES] += stratum->unsampled[BYTES];
        room->unclaimed[COUNT] += rest;
        room->unclaimed[BYTES] += rest * (double)stratum->chunk_size;
    }
}

void pfa_tally_add(struct tally *tally, const struct portion *portion)
{
    struct stratum *stratum = portion->stratum;
    if (!stratum->is_in_tally) {
        stratum->is_in_tally = true;
        stratum->next_in_tally = tally->strata;
        tally->strata = stratum;
    }
    stratum->has_tallied_rest |= portion->is_rest && portion->fitted.count != 0;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct stratum_share *share = &stratum->tallied[measure];
        share->inferred +=
            inferred_count(&portion->fitted) * (measure == BYTES ? portion->chunk_size : 1);
        share->variance += variance_of(&portion->fitted, measure);
        share->plain_variance += variance_of(&portion->plain, measure);
        share->surplus += __builtin_fabs(figure_of(&portion->plain, measure)) -
                          __builtin_fabs(figure_of(&portion->fitted, measure));
    }
}

/* The variance of a mean of two estimates, each weighed by how sure it is. */
static double combined(double a, double b)
{
    return ratio(a * b, a + b);
}

/* A row's share of a stratum is estimated twice: by its own samples, and as the count less what the
 * others' samples say. Those include two of a stranger, since five samples of one site do not show
 * that it is alone. */
static double variance_of_share(const struct stratum *stratum, enum measure measure, bool is_closed)
{
    double own = stratum->tallied[measure].variance;
    double others = GREATER(stratum->variance[measure] - own, 0);
    double share = stratum->tallied[measure].inferred, all = stratum->unsampled[measure], variance;
    if (stratum->has_tallied_rest)
        variance = others;
    else if (stratum->rest.fitted.count != 0 || (stratum->lacks_count && measure == COUNT))
        variance = own;
    else
        variance = combined(own, others + (is_closed ? 0 : 2 * stratum->stranger[measure]));
    variance = LESSER(variance, squared(GREATER(share, all - share) / DEVIATIONS));
    if (measure == COUNT)
        return variance;
    /* The mean request is estimated too, and one more sample could lie at the farther bound. */
    double own_count = stratum->tallied[COUNT].variance;
    double farthest =
        GREATER(stratum->mean_rounding, stratum->most_rounding - stratum->mean_rounding);
    return variance + own_count * stratum->rounding_variance +
           squared(farthest) * combined(own_count, stratum->stranger[COUNT]) +
           stratum->total_doubt * (is_closed ? 1 : squared(ratio(share, all)));
}

static double margin_of(const struct tally *tally, const struct room *room,
                        const struct profalloc_usage *row, enum measure measure)
{
    double allowance = !row ? 0 : measure == BYTES ? row->bytes_allowance : row->count_allowance;
    double variance = 0, share = 0, rounding = 0, surplus = 0;
    for (const struct stratum *stratum = tally->strata; stratum; stratum = stratum->next_in_tally) {
        variance += variance_of_share(stratum, measure, !row);
        share += stratum->tallied[measure].inferred;
        if (stratum->tallied[measure].plain_variance <
            FEW_SAMPLES * squared(allowance / ALLOWANCE_PER_DEVIATION))
            surplus += GREATER(stratum->tallied[measure].surplus, 0);
        /* A program may well ask for the upper bound of every class, so these errors add up. */
        if (stratum->has_tallied_rest && measure == BYTES)
            rounding += stratum->rest.fitted.count * stratum->most_rounding / 2;
        else if (stratum->has_tallied_rest && stratum->lacks_count)
            variance += squared(stratum->unsampled[COUNT] / DEVIATIONS);
    }
    double of_others = GREATER(room->unsampled[measure] - share, 0);
    /* A site of many sizes has a sample in only some of them, and its other chunks are in rests.
     * Its samples then suggest more than their own strata hold, and that surplus says how many. */
    double in_rests =
        surplus + DEVIATIONS * square_root(surplus * allowance / ALLOWANCE_PER_DEVIATION);
    double margin =
        square_root(squared(DEVIATIONS) * variance + squared(LESSER(allowance, of_others)) +
                    squared(LESSER(in_rests, room->unclaimed[measure])));
    return measure == BYTES ? margin + rounding : LESSER(margin, GREATER(share, of_others));
}

void pfa_tally_finish(struct tally *tally, const struct room *room,
                      const struct profalloc_usage *row, struct profalloc_amount *amount)
{
    amount->bytes_margin = margin_of(tally, room, row, BYTES);
    amount->count_margin = margin_of(tally, room, row, COUNT);
    for (struct stratum *stratum = tally->strata; stratum; stratum = stratum->next_in_tally) {
        stratum->is_in_tally = stratum->has_tallied_rest = false;
        for (enum measure measure = 0; measure < MEASURES; measure++)
            stratum->tallied[measure] = (struct stratum_share){ 0 };
    }
    *tally = (struct tally){ 0 };
}

void pfa_allow_for(struct profalloc_usage *row, const struct profalloc_amount *samples)
{
    double bytes = ALLOWANCE_PER_DEVIATION * square_root(variance_of_one(samples, BYTES));
    double count = ALLOWANCE_PER_DEVIATION * square_root(variance_of_one(samples, COUNT));
    row->bytes_allowance = GREATER(row->bytes_allowance, bytes);
    row->count_allowance = GREATER(row->count_allowance, count);
}

void pfa_allow_for_size(struct profalloc_usage *row, double size, uint64_t rate)
{
    struct profalloc_amount sample = sample_at_rate(size, rate);
    pfa_allow_for(row, &sample);
}

struct profalloc_amount pfa_with_margins(struct profalloc_amount amount,
                                         const struct profalloc_usage *row)
{
    const double factor = squared(DEVIATIONS);
    amount.bytes_margin = square_root(factor * amount.bytes_margin + squared(row->bytes_allowance));
    amount.count_margin = square_root(factor * amount.count_margin + squared(row->count_allowance));
    return amount;
}

struct profalloc_amount pfa_with_variances(struct profalloc_amount amount,
                                           const struct profalloc_usage *row)
{
    double factor = amount.samples != 0 ? 1 / squared(DEVIATIONS) : 0;
    amount.bytes_margin =
        factor * GREATER(squared(amount.bytes_margin) - squared(row->bytes_allowance), 0);
    amount.count_margin =
        factor * GREATER(squared(amount.count_margin) - squared(row->count_allowance), 0);
    return amount;
}

/* Lists each owner's portions, first to last. */
static void link_by_owner(struct portion *portion, struct arena *arena, struct map *last,
                          struct list *firsts)
{
    struct portion *previous = pfa_map_get(last, (uintptr_t)portion->owner);
    if (previous)
        previous->next_of_owner = portion;
    else
        pfa_list_append(arena, firsts, portion);
    pfa_map_put(arena, last, (uintptr_t)portion->owner, portion);
}

void pfa_population_split(struct population *population,
                          void (*emit)(void *owner, struct profalloc_amount amount, void *context),
                          void *context)
{
    struct map last = { 0 };
    struct list firsts = { 0 };
    struct room room = { 0 };
    pfa_population_fit(population);
    pfa_room_add(&room, population);
    for (size_t i = 0; i < population->strata.count; i++) {
        struct stratum *stratum = population->strata.items[i];
        for (struct portion *portion = stratum->portions; portion; portion = portion->next)
            link_by_owner(portion, population->arena, &last, &firsts);
        if (stratum->rest.fitted.count != 0)
            link_by_owner(&stratum->rest, population->arena, &last, &firsts);
    }
    for (size_t i = 0; i < firsts.count; i++) {
        const struct portion *first = firsts.items[i];
        void *owner = first->owner;
        struct profalloc_usage row = { 0 };
        struct tally tally = { 0 };
        for (const struct portion *portion = first; portion; portion = portion->next_of_owner) {
            amount_add(&row.live, portion->fitted);
            pfa_allow_for(&row, &portion->plain);
            pfa_tally_add(&tally, portion);
        }
        pfa_tally_finish(&tally, &room, &row, &row.live);
        emit(owner, row.live, context);
    }
}
