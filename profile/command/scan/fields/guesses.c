/* Recognises a struct by its size and by where it has pointers. */
#include "profile/command/scan/fields/typing.h"
#include "profile/command/scan/resources.h"

enum {
    /* Padding and unused members keep stale pointers, so one in this many may lie elsewhere. */
    MISS_ONE_IN = 5,
    MOST_CANDIDATES = 8, /* for chunks of one size */
    MOST_STACK_POINTERS = 4096,
    MOST_LOCALS = 256,
    MOST_SLOTS_ON_STACK = 128,
};
/* Samples stand for their size if this share of those that have pointers has a known type. */
#define LEAST_KNOWN_SHARE 0.9

struct size_samples {
    struct list findings; /* with different shapes */
    double weight, known_weight;
};

struct guesser {
    const struct typing *typing;
    struct map by_size;
};

struct tally {
    size_t hits, misses;
};

static const struct survey *survey_of(const struct typing *typing)
{
    return typing->catalog.analysis->survey;
}

bool fits_size(const struct typing *typing, const struct shape *shape, uint32_t chunk)
{
    const struct survey *survey = survey_of(typing);
    uint64_t size = size_of_chunk(&survey->chunks, chunk);
    /* Size classes are 16 bytes or a quarter apart, and `run --leaks` adds a byte. */
    uint64_t rounding = GREATER(16, shape->largest_size / 4) + survey->is_heap_prepared;
    return shape->size != 0 && shape->size <= size && size < shape->largest_size + rounding;
}

static void count_pointer(const struct typing *typing, struct tally *tally, const struct slot *slot,
                          uint32_t target)
{
    bool is_too_small = slot && slot->target && !(slot->flags & (TO_ARRAY | TO_NODE)) &&
                        size_of_chunk(&survey_of(typing)->chunks, target) < slot->target->size;
    tally->misses += !slot || is_too_small;
    tally->hits += slot && !is_too_small && !(slot->flags & IS_OPAQUE);
}

/* How many of the chunk's pointers the shape explains; 0 if it leaves too many unexplained. */
static size_t score_of(const struct typing *typing, const struct shape *shape, uint32_t chunk,
                       bool is_array)
{
    struct tally tally = { 0 };
    for (struct edge edge = edges_of(&survey_of(typing)->graph, chunk); next_edge(&edge);) {
        if (!edge.is_doubtful && (is_array || edge.offset < shape->largest_size))
            count_pointer(typing, &tally,
                          slot_at(shape, is_array ? edge.offset % shape->size : edge.offset),
                          edge.chunk);
    }
    return tally.misses * MISS_ONE_IN <= tally.hits + tally.misses ? tally.hits : 0;
}

bool explains_pointers(const struct typing *typing, const struct shape *shape, uint32_t chunk)
{
    return score_of(typing, shape, chunk, false) != 0;
}

/* A pointer to a list's links leads into the middle of a larger struct, which is no array of them.
 */
bool looks_like_array(const struct typing *typing, const struct shape *shape, uint32_t chunk)
{
    return shape->size != 0 && !shape->links_to_itself &&
           size_of_chunk(&survey_of(typing)->chunks, chunk) / 2 >= shape->size &&
           score_of(typing, shape, chunk, true) > score_of(typing, shape, chunk, false);
}

static const struct finding *best_of(const struct typing *typing, const struct list *findings,
                                     uint32_t chunk)
{
    const struct finding *best = NULL;
    size_t best_score = 0;
    bool is_tie = false;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->items[i];
        if (!finding->is_array && !fits_size(typing, finding->shape, chunk))
            continue;
        size_t score = score_of(typing, finding->shape, chunk, finding->is_array);
        if (score > best_score) {
            best = finding;
            best_score = score;
            is_tie = false;
        } else if (score == best_score && best && best->shape != finding->shape) {
            is_tie = true;
        }
    }
    return is_tie ? NULL : best;
}

struct guesser *start_guessing(struct typing *typing)
{
    struct arena *scratch = &typing->catalog.analysis->scratch;
    const struct survey *survey = survey_of(typing);
    struct guesser *guesser = NEW(scratch, struct guesser, 1);
    guesser->typing = typing;
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct located_sample *at = &survey->samples[i];
        struct edge edge = edges_of(&survey->graph, at->chunk);
        if (!next_edge(&edge))
            continue;
        struct size_samples *samples = item_for(
            scratch, &guesser->by_size, size_of_chunk(&survey->chunks, at->chunk), sizeof *samples);
        const struct finding *finding = finding_of_sample(typing, &at->sample);
        size_t place = 0;
        while (finding && place < samples->findings.count &&
               ((const struct finding *)samples->findings.items[place])->shape != finding->shape)
            place++;
        /* A sample with a weight of 1 stands for no other chunk. */
        double others = at->sample.weight - 1;
        samples->weight += others;
        if (!finding || place == MOST_CANDIDATES || others <= 0)
            continue;
        samples->known_weight += others;
        if (place == samples->findings.count)
            append(scratch, &samples->findings, finding);
    }
    return guesser;
}

const struct finding *guess_by_samples(const struct guesser *guesser, uint32_t chunk)
{
    const struct size_samples *samples =
        pfa_map_get(&guesser->by_size, size_of_chunk(&survey_of(guesser->typing)->chunks, chunk));
    return samples && samples->known_weight >= LEAST_KNOWN_SHARE * samples->weight
               ? best_of(guesser->typing, &samples->findings, chunk)
               : NULL;
}

const struct finding *guess_by_variables(const struct typing *typing, uint32_t chunk)
{
    struct list locals = typing->catalog.locals;
    locals.count = LESSER(locals.count, MOST_LOCALS);
    return best_of(typing, &locals, chunk);
}

struct stack_pointer {
    uint64_t offset;
    uint32_t chunk;
};

/* For the shape at that place, among the pointers from `first` to `end`. One that leads to just the
 * type that its slot has counts twice. */
static size_t score_on_stack(const struct typing *typing, const struct shape *shape, uint64_t start,
                             const struct stack_pointer *first, const struct stack_pointer *end)
{
    struct tally tally = { 0 };
    size_t agreements = 0;
    for (; first < end && first->offset - start < shape->size; first++) {
        const struct slot *slot = slot_at(shape, first->offset - start);
        const struct shape *known = shape_of_chunk(typing, first->chunk);
        count_pointer(typing, &tally, slot, first->chunk);
        agreements += slot && known && slot->target == known;
    }
    return tally.misses * MISS_ONE_IN <= tally.hits + tally.misses ? tally.hits + agreements : 0;
}

/* The stack is not unwound. Instead each local struct is tried at each place where one of its
 * members would point to a chunk whose site has that member's type. */
struct typed_root guess_on_stack(const struct typing *typing, uint32_t root)
{
    const struct list *locals = &typing->catalog.locals;
    struct stack_pointer *pointers = NEW_ARRAY(struct stack_pointer, MOST_STACK_POINTERS);
    size_t count = 0, best_score = 0;
    for (struct edge edge = edges_of(&survey_of(typing)->graph, root);
         count < MOST_STACK_POINTERS && next_edge(&edge);) {
        if (!edge.is_doubtful)
            pointers[count++] = (struct stack_pointer){ edge.offset, edge.chunk };
    }
    struct typed_root best = { 0 };
    for (const struct stack_pointer *anchor = pointers; anchor < pointers + count; anchor++) {
        const struct shape *known = shape_of_chunk(typing, anchor->chunk);
        for (size_t i = 0; known && i < LESSER(locals->count, MOST_LOCALS); i++) {
            const struct finding *local = locals->items[i];
            const struct list *slots = &local->shape->slots;
            for (size_t j = 0; local->is_on_stack && j < LESSER(slots->count, MOST_SLOTS_ON_STACK);
                 j++) {
                const struct slot *slot = slots->items[j];
                if (slot->target != known || slot->offset > anchor->offset)
                    continue;
                uint64_t start = anchor->offset - slot->offset;
                const struct stack_pointer *first = anchor;
                while (first > pointers && first[-1].offset >= start)
                    first--;
                size_t score = score_on_stack(typing, local->shape, start, first, pointers + count);
                bool is_rival =
                    score == best_score && best.finding.shape &&
                    (best.finding.shape != local->shape ||
                     (start != best.offset && start - best.offset < local->shape->size));
                if (score > best_score)
                    best = (struct typed_root){ *local, start };
                else if (is_rival)
                    best.finding.shape = NULL;
                best_score = GREATER(best_score, score);
            }
        }
    }
    free_array(pointers);
    return best;
}
