/* Walks a target's slabs, and sums their live samples by account. A chunk that is live for the
 * whole walk is seen exactly once, and with the target's threads idle the result is exact. */
#include "profile/inspect/census/steps.h"
#include "profile/record/amount.h"

/* A slab that still changes after this many tries gives the samples that held still. */
enum { SLAB_ATTEMPTS = 8 };
/* No sampler gives more. */
#define HEAVIEST_WEIGHT 0x1p40

struct walk {
    struct census *census;
    struct list held;
    char *earlier, *later; /* for a slab's record that must be read again */
    struct header_reading *headers;
    struct residency residency;
    struct census_slab slab;
    struct sample *samples; /* by chunk */
    /* The slab's samples: the index of each, and its sum. */
    size_t sampled_count;
    uint16_t *sampled;
    struct live_sum **sums;
    struct map totals_by_stack;
};

/* They were not live for the whole walk, so it is right to leave them out whatever came later. */
static void leave_out_held(const struct list *held, struct census_slab *slab)
{
    size_t first = 0;
    for (size_t end = held->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if ((uintptr_t)held->items[middle] < slab->start)
            first = middle + 1;
        else
            end = middle;
    }
    /* A chunk may be listed twice, by two threads in turn; but not without end. */
    for (size_t i = first; i < LESSER(held->count, first + 4 * slab->capacity); i++) {
        size_t index = ((uintptr_t)held->items[i] - slab->start) / slab->chunk_size;
        if (index >= slab->capacity)
            break;
        bitmap_fill(slab->live, index, index + 1, false);
    }
}

/* Returns whether the descriptor makes sense. `sampled` gets every marked chunk. */
static bool describe_slab(const struct target *target, const void *record, struct census_slab *slab)
{
    uint64_t size_class = field_of(target, record, FACT_SLAB_SIZE_CLASS);
    slab->start = field_of(target, record, FACT_SLAB_START);
    slab->bytes = slab->chunk_size = field_of(target, record, FACT_SLAB_CHUNK_SIZE);
    slab->capacity = 1;
    slab->is_huge = field_of(target, record, FACT_SLAB_SEGMENT) == 0;
    slab->first_birth = slab->mean_birth = 0;
    if (size_class < described(target, FACT_SMALL_CLASSES)) {
        const struct described_class *class = &target->description.classes[size_class];
        slab->bytes = class->units * described(target, FACT_BYTES_OF_UNIT);
        slab->capacity = class->capacity;
        if (slab->chunk_size != class->chunk_size)
            return false;
    } else if ((slab->first_birth = field_of(target, record, FACT_SLAB_FIRST_BIRTH)) != 0) {
        slab->mean_birth = field_of(target, record, FACT_SLAB_MEAN_BIRTH);
    }
    for (size_t word = 0; word * WORD_BITS < slab->capacity; word++) {
        uint64_t kept = bitmap_span(word * WORD_BITS, slab->capacity);
        slab->sampled[word] = word_of(target, record, FACT_SLAB_SAMPLED, word) & kept;
        slab->live[word] = ~word_of(target, record, FACT_SLAB_FREE, word) & kept;
    }
    return slab->chunk_size != 0 && slab->bytes < ADDRESS_LIMIT && slab->start < ADDRESS_LIMIT &&
           slab->start % sizeof(uint64_t) == 0;
}

/* The generation follows the other fields, so the later copy was read between its two readings. */
static bool copy_slab(struct walk *walk, struct record_copy copy, struct census_slab *slab)
{
    struct census *census = walk->census;
    struct target *target = census->target;
    for (int attempt = 1;; attempt++) {
        uint64_t generation = field_of(target, copy.later, FACT_SLAB_GENERATION);
        if (generation % 2 == 0)
            return false;
        uint64_t after = generation;
        bool is_steady = field_of(target, copy.earlier, FACT_SLAB_GENERATION) == generation;
        bool is_sound = describe_slab(target, copy.later, slab);
        if (is_steady && !is_sound) {
            note_damage(census);
            return false;
        }
        if (is_sound && bitmap_find(slab->sampled, 0, slab->capacity, true) < slab->capacity) {
            pfa_read_headers(census, walk->headers, copy.later, slab, walk->samples);
            pfa_read_field(target, copy.address, FACT_SLAB_GENERATION, &after);
        }
        if (is_steady && after == generation)
            return true;
        if (attempt == SLAB_ATTEMPTS)
            return is_sound && field_of(target, copy.earlier, FACT_SLAB_START) == slab->start;
        size_t size = described(target, FACT_SLAB);
        const struct piece pieces[] = { { copy.address, walk->earlier, size },
                                        { copy.address, walk->later, size } };
        pfa_read_pieces(census, pieces, COUNT_OF(pieces));
        copy.earlier = walk->earlier;
        copy.later = walk->later;
    }
}

/* Lists the marked chunks that have a sample. A marked chunk is live just if its sample is. */
static void list_samples(struct walk *walk, struct census_slab *slab)
{
    size_t count = 0;
    for (size_t word = 0; word * WORD_BITS < slab->capacity; word++) {
        uint64_t live = slab->live[word], sampled = 0;
        for (uint64_t bits = slab->sampled[word]; bits != 0; bits &= bits - 1) {
            size_t index = word * WORD_BITS + lowest_bit(bits);
            const struct sample *sample = &slab->samples[index];
            if (sample->birth == 0)
                continue;
            live |= bits & -bits;
            if (sample->weight >= 1 && sample->weight <= HEAVIEST_WEIGHT &&
                sample->requested_size < ADDRESS_LIMIT) {
                sampled |= bits & -bits;
                walk->sampled[count++] = (uint16_t)index;
            }
        }
        slab->live[word] = live;
        slab->sampled[word] = sampled;
    }
    walk->sampled_count = count;
}

/* Small, since millions of chunks visit these in no order. */
struct stack_total {
    uint64_t bytes, count;
    uint32_t stack_id;
};

/* Every weight is 1. */
static void add_to_stacks(struct walk *walk, const struct census_slab *slab)
{
    struct census *census = walk->census;
    for (size_t i = 0; i < walk->sampled_count; i++) {
        const struct sample *sample = &slab->samples[walk->sampled[i]];
        struct stack_total *total = pfa_map_get(&walk->totals_by_stack, sample->stack_id);
        if (!total) {
            if (!(total = ARENA_NEW(&census->arena, struct stack_total, 1)))
                return;
            total->stack_id = sample->stack_id;
            pfa_map_put(&census->arena, &walk->totals_by_stack, sample->stack_id, total);
            pfa_list_append(&census->arena, &census->stack_sums, total);
        }
        total->bytes += sample->requested_size;
        total->count++;
    }
}

/* Replaces each total in the list. */
static bool turn_totals_into_sums(struct census *census)
{
    for (size_t i = 0; i < census->stack_sums.count; i++) {
        const struct stack_total *total = census->stack_sums.items[i];
        struct live_sum *sum = ARENA_NEW(&census->sums_arena, struct live_sum, 1);
        if (!sum)
            return false;
        sum->stack_id = total->stack_id;
        sum->live = (struct profalloc_amount){ .bytes = (double)total->bytes,
                                               .count = (double)total->count,
                                               .samples = total->count };
        census->stack_sums.items[i] = sum;
    }
    return true;
}

static struct live_sum *sum_for(struct census *census, const struct sample *sample,
                                unsigned stratum)
{
    uint64_t key = sample_key((uintptr_t)sample->account, sample->stack_id);
    struct live_sum *first = pfa_map_get(&census->live_sums, key), *sum = first;
    while (sum && sum->stratum != stratum)
        sum = sum->next;
    if (sum || !(sum = ARENA_NEW(&census->sums_arena, struct live_sum, 1)))
        return sum;
    sum->oldest_birth = sum->smallest = UINT64_MAX;
    sum->stack_id = sample->stack_id;
    sum->stratum = stratum;
    if (first) {
        sum->next = first->next;
        first->next = sum;
        return sum;
    }
    pfa_map_put(&census->live_sums_arena, &census->live_sums, key, sum);
    return sum;
}

/* In a pass of their own, so that the cache misses overlap. */
static void find_sums(struct walk *walk, const struct census_slab *slab)
{
    for (size_t i = 0; i < walk->sampled_count; i++) {
        walk->sums[i] =
            sum_for(walk->census, &slab->samples[walk->sampled[i]], stratum_of(slab->chunk_size));
        for (size_t at = 0; walk->sums[i] && at < sizeof(struct live_sum); at += CACHE_LINE)
            __builtin_prefetch((char *)walk->sums[i] + at);
    }
}

static void add_sample(struct census *census, const struct census_slab *slab,
                       const struct sample *sample, struct live_sum *sum, double pinned_bytes)
{
    if (!sum)
        return;
    struct profalloc_amount amount = amount_of_sample(sample);
    amount_add(&sum->live, amount);
    sum->usable_bytes += amount.count * (double)slab->chunk_size;
    if (sample->birth > census->mark_time)
        amount_add(&sum->live_since_mark, amount);
    sum->weighted_births +=
        amount.count *
        (double)census_elapsed(census, slab->mean_birth ? slab->mean_birth : sample->birth);
    sum->oldest_birth =
        LESSER(sum->oldest_birth, slab->first_birth ? slab->first_birth : sample->birth);
    sum->smallest = LESSER(sum->smallest, sample->requested_size);
    sum->largest = GREATER(sum->largest, sample->requested_size);
    note_time(census, sample->birth);
    if (pinned_bytes > 0) {
        amount.bytes = amount.count * pinned_bytes;
        amount.bytes_margin = amount.count_margin * pinned_bytes * pinned_bytes;
        amount_add(&sum->pinned, amount);
    }
}

static void count_slab(struct census *census, const struct census_slab *slab, size_t pinned)
{
    struct census_stratum *stratum = &census->strata[stratum_of(slab->chunk_size)];
    if (stratum->live_chunks == 0 || slab->chunk_size < stratum->smallest) {
        stratum->smallest = slab->chunk_size;
        stratum->least_request = pfa_least_request(census->target, slab->chunk_size);
    }
    stratum->largest = GREATER(stratum->largest, slab->chunk_size);
    stratum->live_chunks += slab->live_count;
    stratum->usable_bytes += slab->live_count * slab->chunk_size;
    stratum->pinning_chunks += pinned != 0 ? slab->live_count : 0;
    stratum->pinned_bytes += pinned;
    census->live_chunks += slab->live_count;
    census->live_usable_bytes += slab->live_count * slab->chunk_size;
}

static void read_slab(struct record_copy copy, void *context)
{
    struct walk *walk = context;
    struct census *census = walk->census;
    const struct census_observer *observer = census->observer;
    struct census_slab *slab = &walk->slab;
    if (!copy_slab(walk, copy, slab))
        return;
    size_t lead = described(census->target, FACT_BYTES_BEFORE_LARGE_CHUNK);
    leave_out_held(&walk->held, slab);
    list_samples(walk, slab);
    slab->live_count = bitmap_count(slab->live, 0, slab->capacity);
    slab->is_guarded =
        slab->is_huge && slab->start - census->guards.pool_start < census->guards.pool_size;
    slab->is_huge &= !slab->is_guarded;
    if (slab->is_huge)
        pfa_census_add_own_range(census, align_down(slab->start, lead), slab->bytes + lead);
    if (slab->live_count == 0)
        return;
    if (observer)
        observer->slab(slab, observer->context);

    struct slab_residency resident = pfa_residency_add_slab(&walk->residency, slab);
    count_slab(census, slab, resident.pinned);
    if (census->sums_by_stack) {
        add_to_stacks(walk, slab);
        return;
    }
    find_sums(walk, slab);
    for (size_t i = 0; i < walk->sampled_count; i++) {
        size_t index = walk->sampled[i];
        add_sample(census, slab, &slab->samples[index], walk->sums[i],
                   (double)resident.pinned / (double)slab->live_count);
        double untouched = pfa_residency_add_sample(&walk->residency, slab, resident, index);
        if (walk->sums[i])
            walk->sums[i]->untouched += untouched;
    }
}

bool pfa_census_read_heap(struct census *census)
{
    const struct target *target = census->target;
    struct arena *arena = &census->arena;
    struct walk *walk = ARENA_NEW(arena, struct walk, 1);
    if (!walk)
        return false;
    walk->census = census;
    walk->headers = pfa_header_reading_new(census);
    walk->earlier = pfa_arena_allocate(arena, 1, described(target, FACT_SLAB));
    walk->later = pfa_arena_allocate(arena, 1, described(target, FACT_SLAB));
    walk->slab.samples = walk->samples =
        ARENA_NEW(arena, struct sample, pfa_largest_capacity(target));
    walk->sampled = ARENA_NEW(arena, uint16_t, pfa_largest_capacity(target));
    walk->sums = ARENA_NEW(arena, struct live_sum *, pfa_largest_capacity(target));
    pfa_residency_start(&walk->residency, census);
    return !arena->has_failed && pfa_census_read_held(census, &walk->held) &&
           pfa_read_records(census, target->root.slabs, FACT_SLAB, UNCONVERTED, read_slab, walk) &&
           turn_totals_into_sums(census) && pfa_residency_finish(&walk->residency);
}
