/* Walks a target's slabs, and sums their live samples by account. A chunk that is live for the
 * whole walk is seen exactly once, and with the target's threads idle the result is exact. */
#include "alloc/heap/held_chunks.h"
#include "profile/inspect/census/residency.h"
#include "profile/inspect/census/steps.h"
#include "profile/record/amount.h"

/* A slab that still changes after this many tries gives the samples that held still. */
enum { SLAB_ATTEMPTS = 8 };
/* No sampler gives more. */
#define HEAVIEST_WEIGHT 0x1p40
/* Far more than 10,000 threads can hold. */
enum { MOST_HELD_CHUNKS = 1 << 25 };

struct walk {
    struct census *census;
    struct list held; /* addresses, which are then sorted */
    struct recent_stack stack;
    struct slab earlier, later;
    struct header_reading *headers;
    struct residency residency;
    struct sample samples[MOST_CHUNKS_PER_SLAB];
    struct live_sum *sums[MOST_CHUNKS_PER_SLAB];
};

/* A tlab without room points to a constant, which a core leaves out. */
static const struct recent_stack *copy_stack(uintptr_t address, void *context)
{
    struct walk *walk = context;
    return target_read(walk->census->target, address, &walk->stack, sizeof walk->stack)
               ? &walk->stack
               : NULL;
}

static void remember_held(uintptr_t chunk, void *context)
{
    struct walk *walk = context;
    if (walk->held.count < MOST_HELD_CHUNKS)
        pfa_list_append(&walk->census->arena, &walk->held, (void *)chunk);
}

static void read_thread_heap(struct record_copy copy, void *context)
{
    struct walk *walk = context;
    visit_held(&(struct held_search){ copy_stack, remember_held, walk }, copy.earlier, copy.later);
    note_time(walk->census, ((const struct heap *)copy.later)->last_upkeep);
}

static bool is_lower(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return (uintptr_t)a < (uintptr_t)b;
}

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
        slab->live[index / CHUNKS_PER_WORD] &= ~chunk_bit(index);
    }
}

/* Returns whether the descriptor makes sense. `sampled` gets every marked chunk. */
static bool describe_slab(const struct slab *record, struct census_slab *slab)
{
    *slab = (struct census_slab){ .start = (uintptr_t)LOAD(record->start),
                                  .chunk_size = slab_chunk_size(record),
                                  .bytes = slab_chunk_size(record),
                                  .capacity = 1,
                                  .is_huge = LOAD(record->segment) == NULL };
    if (!slab_is_large(record)) {
        slab->bytes = slab_bytes(record);
        slab->capacity = slab_class(record)->capacity;
        if (slab->chunk_size != slab_class(record)->chunk_size)
            return false;
    } else if ((slab->first_birth = LOAD(record->grown.first_birth)) != 0) {
        slab->mean_birth = LOAD(record->grown.mean_birth);
    }
    for (size_t first = 0; first < slab->capacity; first += CHUNKS_PER_WORD) {
        size_t word = first / CHUNKS_PER_WORD;
        uint64_t kept = bitmap_span(first, slab->capacity);
        slab->sampled[word] = LOAD(record->sampled[word]) & kept;
        slab->live[word] = ~LOAD(record->free[word]) & kept;
    }
    return slab->chunk_size != 0 && slab->bytes < ADDRESS_LIMIT && slab->start < ADDRESS_LIMIT &&
           slab->start % MINIMUM_ALIGNMENT == 0;
}

/* The generation is the last field, so all of the later copy was read between its two readings. */
static bool copy_slab(struct walk *walk, struct record_copy copy, struct census_slab *slab)
{
    struct census *census = walk->census;
    const struct slab *earlier = copy.earlier, *later = copy.later;
    for (int attempt = 1; LOAD(later->generation) % 2 == 1; attempt++) {
        uint32_t generation = LOAD(later->generation), after = generation;
        bool is_steady = LOAD(earlier->generation) == generation;
        bool is_sound = describe_slab(later, slab);
        if (is_steady && !is_sound) {
            note_damage(census);
            return false;
        }
        if (is_sound && bitmap_find(slab->sampled, 0, slab->capacity, true) < slab->capacity) {
            pfa_read_headers(census, walk->headers, later, slab->sampled, walk->samples);
            target_read(census->target, copy.address + offsetof(struct slab, generation), &after,
                        sizeof after);
        }
        if (is_steady && after == generation)
            return true;
        if (attempt == SLAB_ATTEMPTS)
            return is_sound && LOAD(earlier->start) == LOAD(later->start);
        const struct piece pieces[] = { { copy.address, &walk->earlier, sizeof *earlier },
                                        { copy.address, &walk->later, sizeof *later } };
        pfa_read_pieces(census, pieces, COUNT_OF(pieces));
        earlier = &walk->earlier;
        later = &walk->later;
    }
    return false;
}

static size_t next_sample(const struct census_slab *slab, size_t from)
{
    return bitmap_find(slab->sampled, from, slab->capacity, true);
}

/* A marked chunk is live just if its sample is. */
static void settle_marked(struct census_slab *slab)
{
    for (size_t i = 0; (i = next_sample(slab, i)) < slab->capacity; i++) {
        const struct sample *sample = &slab->samples[i];
        bool is_possible = sample->weight >= 1 && sample->weight <= HEAVIEST_WEIGHT &&
                           sample->requested_size < ADDRESS_LIMIT;
        if (sample->birth != 0)
            slab->live[i / CHUNKS_PER_WORD] |= chunk_bit(i);
        if (sample->birth == 0 || !is_possible)
            slab->sampled[i / CHUNKS_PER_WORD] &= ~chunk_bit(i);
    }
}

static struct live_sum *sum_for(struct census *census, const struct sample *sample,
                                unsigned stratum)
{
    uint64_t account = census->sums_by_stack ? 0 : (uintptr_t)sample->account;
    uint64_t key = sample_key(account, sample->stack_id);
    struct live_sum *first = pfa_map_get(&census->live_sums, key), *sum = first;
    while (sum && sum->stratum != stratum)
        sum = sum->next;
    if (sum || !(sum = ARENA_NEW(&census->arena, struct live_sum, 1)))
        return sum;
    sum->oldest_birth = sum->smallest = UINT64_MAX;
    sum->stack_id = sample->stack_id;
    sum->stratum = stratum;
    if (first) {
        sum->next = first->next;
        first->next = sum;
        return sum;
    }
    pfa_map_put(&census->arena, &census->live_sums, key, sum);
    if (census->sums_by_stack)
        pfa_list_append(&census->arena, &census->stack_sums, sum);
    return sum;
}

/* In a pass of their own, so that the cache misses overlap. */
static void find_sums(struct walk *walk, const struct census_slab *slab)
{
    for (size_t i = 0; (i = next_sample(slab, i)) < slab->capacity; i++) {
        walk->sums[i] = sum_for(walk->census, &slab->samples[i], stratum_of(slab->chunk_size));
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

static uint64_t least_request(uint64_t chunk_size)
{
    if (chunk_size > LARGEST_CLASS_SIZE)
        return chunk_size - UNIT_SIZE;
    unsigned size_class = 0;
    while (chunk_size_of(size_class) < chunk_size)
        size_class++;
    return size_class == 0 ? 0 : chunk_size_of(size_class - 1) + 1;
}

static void count_slab(struct census *census, const struct census_slab *slab, size_t pinned)
{
    struct census_stratum *stratum = &census->strata[stratum_of(slab->chunk_size)];
    if (stratum->live_chunks == 0 || slab->chunk_size < stratum->smallest) {
        stratum->smallest = slab->chunk_size;
        stratum->least_request = least_request(slab->chunk_size);
    }
    stratum->largest = GREATER(stratum->largest, slab->chunk_size);
    stratum->live_chunks += slab->live_count;
    stratum->usable_bytes += slab->live_count * slab->chunk_size;
    stratum->pinned_bytes += pinned;
    census->live_chunks += slab->live_count;
    census->live_usable_bytes += slab->live_count * slab->chunk_size;
}

static void read_slab(struct record_copy copy, void *context)
{
    struct walk *walk = context;
    struct census *census = walk->census;
    const struct census_observer *observer = census->observer;
    struct census_slab slab;
    if (!copy_slab(walk, copy, &slab))
        return;
    slab.samples = walk->samples;
    leave_out_held(&walk->held, &slab);
    settle_marked(&slab);
    slab.live_count = bitmap_count(slab.live, 0, slab.capacity);
    if (slab.is_huge)
        pfa_census_add_own_range(census, align_down(slab.start, LARGE_LEAD),
                                 slab.bytes + LARGE_LEAD);
    if (slab.live_count == 0)
        return;
    if (observer)
        observer->slab(&slab, observer->context);

    struct slab_residency resident = pfa_residency_add_slab(&walk->residency, &slab);
    count_slab(census, &slab, resident.pinned);
    find_sums(walk, &slab);
    for (size_t i = 0; (i = next_sample(&slab, i)) < slab.capacity; i++) {
        add_sample(census, &slab, &slab.samples[i], walk->sums[i],
                   (double)resident.pinned / (double)slab.live_count);
        pfa_residency_add_sample(&walk->residency, &slab, resident, i);
    }
}

bool pfa_census_read_heap(struct census *census)
{
    const struct root *root = &census->target->root;
    struct walk *walk = ARENA_NEW(&census->arena, struct walk, 1);
    if (!walk || !(walk->headers = pfa_header_reading_new(&census->arena)))
        return false;
    walk->census = census;
    pfa_residency_start(&walk->residency, census);
    return pfa_read_pool(census, root->heaps, sizeof(struct heap), read_thread_heap, walk) &&
           pfa_sort(&census->arena, walk->held.items, walk->held.count, is_lower, NULL) &&
           pfa_read_pool(census, root->slabs, sizeof(struct slab), read_slab, walk) &&
           pfa_residency_finish(&walk->residency);
}
