/* Turns readings into counters, in three steps.
 *
 * 1. Each process's total is compared with the highest that it has shown before. Only the rise is
 *    new. A worker that is read for the first time is compared with its parent.
 * 2. That rise is shared among the sites that rose. Say a process went from 2,000 bytes to 2,040:
 *    site A rose by 40, and site B's 1,000 were folded, so that a folded site rose by 1,000. Whole
 *    stacks are served first, so A gets the 40 and the folded site nothing.
 * 3. Each site's share is added to its counter. Scrapers limit the size of a profile, so a site
 *    that finds no room for a counter adds to `small_sites`. */
#include "profile/command/serve/counters.h"

enum {
    /* Once half the room for counters is taken, the rest is for sites that come to matter later:
     * those with a 2,000th of all that was allocated, or with a sudden large part of it. */
    LASTING_SHARE_DIVISOR = 2000,
    SUDDEN_SHARE_DIVISOR = 100,
    LEAST_SUDDEN_RISE = 32 * MIB,
    /* Four values and two labels; and the id of a location, which is below 2^21. */
    PPROF_SAMPLE_SIZE = 76,
    PPROF_ID_SIZE = 3,
};

/* In seconds. A start time is worked out from two clocks at each reading. */
#define CLOCK_SLACK 0.1

/* What one process had allocated. Its counters' stacks and types last only as its snapshot does. */
struct last_reading {
    struct map by_key;
    struct list list;
    double start_time;
    double total[MEASURES];   /* the highest so far */
    double counted[MEASURES]; /* the sum of its rises */
};

/* One site's rise in all processes. */
struct rise {
    struct counter counter;
    double bytes_ever;
};

struct rises {
    struct arena arena;
    struct map by_key;
    struct list list;
    double bytes;
};

struct counters *new_counters(struct address_space *places)
{
    struct counters *counters = checked(calloc(1, sizeof *counters));
    counters->catalog = (struct catalog){ .arena = &counters->arena, .places = places };
    return counters;
}

void free_counters(struct counters *counters)
{
    if (!counters)
        return;
    pfa_arena_free(&counters->arena);
    pfa_arena_free(&counters->last_arena);
    free(counters);
}

uint64_t counter_key(const struct profalloc_snapshot *snapshot, uint64_t stack,
                     const struct profalloc_part *part)
{
    return mix_key(mix_key(stack, text_key(part->type->name)), text_key(snapshot->command));
}

size_t sample_size(const struct profalloc_stack *stack)
{
    return PPROF_SAMPLE_SIZE + PPROF_ID_SIZE * (stack->frame_count + 1);
}

static struct last_reading *sum_parts(struct arena *arena,
                                      const struct profalloc_snapshot *snapshot)
{
    struct last_reading *sums = NEW(arena, struct last_reading, 1);
    sums->start_time = snapshot->start_time;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        uint64_t stack = stack_key(site->stack);
        for (size_t j = 0; j < site->part_count; j++) {
            const struct profalloc_usage *usage = site->parts[j]->usage;
            uint64_t key = counter_key(snapshot, stack, site->parts[j]);
            struct counter *sum = record_for(arena, &sums->by_key, &sums->list, key, sizeof *sum);
            sum->key = key;
            sum->stack = site->stack;
            sum->type = site->parts[j]->type->name;
            sum->program = snapshot->command;
            const double allocated[MEASURES] = { usage->unscaled_allocated.count,
                                                 usage->unscaled_allocated.bytes };
            for (enum measure measure = 0; measure < MEASURES; measure++) {
                sum->allocated[measure] += allocated[measure];
                sums->total[measure] += allocated[measure];
            }
        }
    }
    return sums;
}

static struct last_reading *copy_reading(struct arena *arena, const struct last_reading *old)
{
    struct last_reading *copy = NEW(arena, struct last_reading, 1);
    *copy = *old;
    copy->by_key = (struct map){ 0 };
    copy->list = (struct list){ 0 };
    for (size_t i = 0; i < old->list.count; i++) {
        const struct counter *sum = old->list.items[i];
        *(struct counter *)record_for(arena, &copy->by_key, &copy->list, sum->key, sizeof *sum) =
            *sum;
    }
    return copy;
}

static double rise_of(const struct counter *now, const struct last_reading *before,
                      enum measure measure)
{
    const struct counter *then = pfa_map_get(&before->by_key, now->key);
    return GREATER(now->allocated[measure] - (then ? then->allocated[measure] : 0), 0);
}

/* Step 2, for one process. Returns the rise of its total. */
static double share_out(struct rises *rises, const struct last_reading *now,
                        const struct last_reading *before, bool is_own, enum measure measure)
{
    double claims[2] = { 0 };
    for (size_t i = 0; i < now->list.count; i++) {
        const struct counter *sum = now->list.items[i];
        claims[sum->stack->is_folded != 0] += rise_of(sum, before, measure);
    }
    double total =
        is_own ? GREATER(now->total[measure] - before->total[measure], 0) : claims[0] + claims[1];
    const double shares[2] = { LESSER(total, claims[0]), total - LESSER(total, claims[0]) };
    for (size_t i = 0; i < now->list.count; i++) {
        const struct counter *sum = now->list.items[i];
        double claim = rise_of(sum, before, measure);
        size_t kind = sum->stack->is_folded != 0;
        if (claim <= 0 || shares[kind] <= 0)
            continue;
        struct rise *rise =
            record_for(&rises->arena, &rises->by_key, &rises->list, sum->key, sizeof *rise);
        if (!rise->counter.stack)
            rise->counter =
                (struct counter){ sum->key, sum->stack, sum->type, sum->program, { 0 } };
        rise->counter.allocated[measure] += claim * (shares[kind] / claims[kind]);
        rise->bytes_ever += measure == BYTES ? sum->allocated[BYTES] : 0;
    }
    return total;
}

/* Replaces the last readings. `rises` may be NULL. */
static void compare(struct counters *counters, const struct readings *readings, struct rises *rises)
{
    static const struct last_reading nothing;
    struct arena arena = { 0 };
    struct map by_identity = { 0 };
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        const struct last_reading *own =
            pfa_map_get(&counters->last_by_identity, reading->identity);
        if (!reading->snapshot) {
            if (own)
                put_item(&arena, &by_identity, reading->identity, copy_reading(&arena, own));
            continue;
        }
        /* What a new worker has in common with its parent, it is taken to have inherited. */
        const struct last_reading *before =
            own ? own : pfa_map_get(&by_identity, reading->forked_from);
        struct last_reading *now = sum_parts(&arena, reading->snapshot);
        put_item(&arena, &by_identity, reading->identity, now);
        for (enum measure measure = 0; rises && measure < MEASURES; measure++) {
            double rise = share_out(rises, now, before ? before : &nothing, own != NULL, measure);
            now->counted[measure] = (own ? own->counted[measure] : 0) + rise;
            counters->total[measure] += rise;
            rises->bytes += measure == BYTES ? rise : 0;
        }
        /* A process that folds its history while it is read can show a wrong total: say 2,000, then
         * 1,900, then 2,000 again. The return to 2,000 is no new allocation, so the highest total
         * is kept. Only an exec, which shows as a new start time, starts again from 0. */
        bool is_same_run = own && __builtin_fabs(now->start_time - own->start_time) < CLOCK_SLACK;
        for (enum measure measure = 0; is_same_run && measure < MEASURES; measure++)
            now->total[measure] = GREATER(now->total[measure], own->total[measure]);
    }
    pfa_arena_free(&counters->last_arena);
    counters->last_arena = arena;
    counters->last_by_identity = by_identity;
}

static bool is_within(const struct counters *counters, size_t divisor)
{
    return counters->list.count < MOST_PROFILE_SAMPLES / divisor &&
           counters->catalog.pprof_size + counters->samples_size < MOST_PROFILE_SIZE / divisor;
}

/* NULL if the site gets none. */
static struct counter *add_counter(struct counters *counters, const struct rise *rise,
                                   const struct rises *rises)
{
    double bytes = rise->counter.allocated[BYTES];
    bool matters = rise->bytes_ever >= counters->total[BYTES] / LASTING_SHARE_DIVISOR ||
                   bytes >= GREATER(rises->bytes / SUDDEN_SHARE_DIVISOR, LEAST_SUDDEN_RISE);
    if (!is_within(counters, matters ? 2 : 4))
        return NULL;
    const struct counter empty = { rise->counter.key,
                                   catalog_stack(&counters->catalog, rise->counter.stack),
                                   catalog_text(&counters->catalog, rise->counter.type),
                                   catalog_text(&counters->catalog, rise->counter.program),
                                   { 0 } };
    counters->samples_size += sample_size(empty.stack);
    if (!is_within(counters, 2))
        return NULL;
    struct counter *counter =
        record_for(&counters->arena, &counters->by_key, &counters->list, empty.key, sizeof empty);
    *counter = empty;
    return counter;
}

static bool has_allocated_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct rise *)a)->bytes_ever > ((const struct rise *)b)->bytes_ever;
}

void count_readings(struct counters *counters, const struct readings *readings)
{
    struct rises rises = { 0 };
    compare(counters, readings, &rises);
    pfa_sort(&rises.arena, rises.list.items, rises.list.count, has_allocated_more, NULL);
    for (size_t i = 0; i < rises.list.count; i++) {
        const struct rise *rise = rises.list.items[i];
        struct counter *counter = pfa_map_get(&counters->by_key, rise->counter.key);
        counter = counter ? counter : add_counter(counters, rise, &rises);
        double *sums = counter ? counter->allocated : counters->small_sites;
        for (enum measure measure = 0; measure < MEASURES; measure++)
            sums[measure] += rise->counter.allocated[measure];
    }
    pfa_arena_free(&rises.arena);
}

void skip_readings(struct counters *counters, const struct readings *readings)
{
    compare(counters, readings, NULL);
}

const double *counted_for(const struct counters *counters, const struct reading *reading)
{
    const struct last_reading *last = pfa_map_get(&counters->last_by_identity, reading->identity);
    return last->counted;
}
