/* Sweeps the racks and the segments under a budget of time, and ages each thread's tlabs. */
#include "alloc/heap/upkeep.h"

#include "alloc/heap/invariants.h"
#include "alloc/heap/registry.h"
#include "alloc/heap/slab_cache.h"
#include "alloc/heap/supply.h"
#include "alloc/pages/purge.h"
#include "alloc/pages/release.h"

/* Less free memory among survivors is not worth the huge pages that purging it would split. */
#define LEAST_WORTH_PURGING (4 * MIB)
#define BYTES_BETWEEN_LOOKS (512 * KIB)

enum {
    SWEEPS_PER_AGEING = 2,
    SWEEP_PERIOD = AGEING_PERIOD / SWEEPS_PER_AGEING,
    /* A slab that goes undrawn for this many sweeps is idle: half a second at least. */
    IDLE_SWEEPS = 3,
    CACHED_SWEEPS = 2,
    /* A sweep earns a quarter of the time that passes, and can save up this much. So a program that
     * allocates in rare bursts gets several steps from each. */
    TIME_PER_CREDIT = 4,
    MOST_CREDIT = 3 * LONGEST_STEP,
    /* A thread whose upkeeps are further apart than this is quiet. */
    LONGEST_BUSY_GAP = 16 * NANOSECONDS_PER_MILLISECOND,
};

enum stage { STAGE_DONE, STAGE_HEAPS, STAGE_CACHES, STAGE_SLABS, STAGE_SEGMENTS };

/* Written by the thread that sets `is_taken`. That is no lock, since it is held while pages go
 * back, and a fork does not wait for it. */
static struct {
    _Atomic bool is_taken;
    _Atomic uint64_t began_at;
    _Atomic enum stage stage;
    _Atomic uint64_t resume_at; /* by the coarse clock */
    unsigned position;          /* within the stage */
    uint64_t last_step;
    int64_t credit;
} sweep;

/* Also true if the clock has stepped back. */
static bool has_passed(uint64_t now, uint64_t since, uint64_t duration)
{
    return now - since >= duration;
}

static size_t try_to_purge_one(struct rack *rack, unsigned size_class, uint32_t sweeps)
{
    return lock_try(&rack->lock) ? pfa_idle_purge_one(rack, size_class, sweeps) : 0;
}

static bool can_proceed_at_once(void)
{
    return pfa_release_depth == 0 && pfa_locks_look_free(RANK_SEGMENTS, RANK_METADATA);
}

/* Does one bounded piece of the stage, and returns false if nothing is left of it. */
static bool advance(enum stage stage, uint64_t deadline)
{
    unsigned racks = LOAD(pfa_racks_in_use);
    switch (stage) {
    case STAGE_HEAPS:
        return pfa_registry_has_ownerless() && pfa_locks_look_free(RANK_REGISTRY, RANK_RACK) &&
               pfa_registry_dispose_of_one_ownerless();
    case STAGE_CACHES: {
        struct rack *rack = &pfa_racks[sweep.position];
        sweep.position += LOAD(rack->reserved_cache) == 0 || !lock_try(&rack->lock) ||
                          !pfa_slab_cache_age(rack, CACHED_SWEEPS);
        return sweep.position < racks;
    }
    case STAGE_SLABS:
        if (sweep.position == 0 &&
            pfa_idle_unused_bytes() <= GREATER(LEAST_WORTH_PURGING, LOAD(pfa_kept_bytes)))
            return false;
        sweep.position += !try_to_purge_one(&pfa_racks[sweep.position / SMALL_CLASSES],
                                            sweep.position % SMALL_CLASSES, IDLE_SWEEPS);
        return sweep.position < racks * SMALL_CLASSES;
    default:
        return !pfa_purge_aged(deadline);
    }
}

static void enter_next_stage(void)
{
    enum stage stage = LOAD(sweep.stage) == STAGE_SEGMENTS ? STAGE_DONE : LOAD(sweep.stage) + 1;
    if (stage == STAGE_SEGMENTS && LOAD(pfa_sweep_number.value) % SWEEPS_PER_AGEING == 0)
        pfa_purge_start_ageing();
    sweep.position = 0;
    STORE(sweep.stage, stage);
}

static void take_step(uint64_t coarse_now)
{
    uint64_t start = pfa_os_time(), now = start;
    sweep.credit += (int64_t)LESSER((start - sweep.last_step) / TIME_PER_CREDIT, MOST_CREDIT);
    sweep.credit = LESSER(sweep.credit, MOST_CREDIT);
    if (LOAD(sweep.stage) == STAGE_DONE) {
        if (!has_passed(coarse_now, LOAD(sweep.began_at), SWEEP_PERIOD))
            return;
        STORE(sweep.began_at, coarse_now);
        STORE(pfa_sweep_number.value, LOAD(pfa_sweep_number.value) + 1);
        enter_next_stage();
    }
    while (LOAD(sweep.stage) != STAGE_DONE && !has_passed(now, start, LONGEST_STEP) &&
           can_proceed_at_once()) {
        if (!advance(LOAD(sweep.stage), start + LONGEST_STEP))
            enter_next_stage();
        now = pfa_os_time();
    }
    sweep.credit -= (int64_t)LESSER(now - start, MOST_CREDIT);
    sweep.last_step = now;
    uint64_t owed = (uint64_t)GREATER(LONGEST_STEP / 2 - sweep.credit, 0);
    STORE(sweep.resume_at, owed != 0 ? pfa_os_coarse_time() + owed * TIME_PER_CREDIT : 0);
}

static bool is_step_due(uint64_t now)
{
    if (LOAD(sweep.stage) == STAGE_DONE)
        return has_passed(now, LOAD(sweep.began_at), SWEEP_PERIOD);
    /* No wait is as long as a period, so a longer one means that it is over. */
    return LOAD(sweep.resume_at) - now - 1 >= SWEEP_PERIOD;
}

/* Gives up the room of the classes that went unused for a period, one trade a call. */
static bool age_one_tlab(struct heap *heap, uint64_t now)
{
    if (heap->next_to_age == CLASSES && has_passed(now, heap->last_ageing, AGEING_PERIOD)) {
        heap->last_ageing = now;
        heap->next_to_age = 0;
    }
    for (; heap->next_to_age < CLASSES; heap->next_to_age++) {
        struct tlab *tlab = &heap->tlabs[heap->next_to_age];
        if (!tlab->was_used && tlab_capacity(tlab) != 0) {
            /* Its chunks may be any rack's. */
            if (!pfa_locks_look_free(RANK_RACK, RANK_METADATA))
                return false;
            if (!pfa_tlab_return_some(heap, tlab))
                pfa_tlab_close(heap, tlab);
            return true;
        }
        tlab->was_used = false;
    }
    return false;
}

/* A thread that seldom allocates would miss whole periods. So it gets few grants and looks at the
 * clock each time that they run out, until it shows that it is busy. */
static void set_pace(struct heap *heap, uint64_t now)
{
    bool is_busy = heap->pace != 0 && !has_passed(now, heap->last_upkeep, LONGEST_BUSY_GAP);
    if (!is_busy && heap->pace > 1)
        pfa_tlab_revoke_all(heap);
    heap->pace =
        is_busy ? LESSER(heap->pace + 1 + heap->pace / 8, TICKS_PER_UPKEEP * FEW_GRANTS) : 1;
    bool has_backlog = LOAD(sweep.stage) != STAGE_DONE ||
                       LOAD(pfa_segments.dirty_units) * UNIT_SIZE > HUGE_PAGE_SIZE;
    heap->ticks_until_upkeep = (int)(heap->pace / FEW_GRANTS / (has_backlog ? 8 : 1));
    heap->last_upkeep = now;
}

void pfa_upkeep(struct heap *heap)
{
    uint64_t now = pfa_os_coarse_time();
    set_pace(heap, now);
    debug_check(heap);
    if (is_step_due(now) && !LOAD(sweep.is_taken) && !atomic_exchange(&sweep.is_taken, true)) {
        take_step(now);
        sweep.is_taken = false;
    } else if (age_one_tlab(heap, now)) {
        heap->ticks_until_upkeep = 0;
    }
}

void pfa_upkeep_after_fork_in_child(void)
{
    sweep.is_taken = false;
}

/* Only a burst of frees comes here this often with no slow malloc between. The thread may then go
 * quiet, so its next malloc must look at the clock. */
static void note_burst(struct heap *heap)
{
    if (heap->pace != 0 && --heap->ticks_until_upkeep <= -TICKS_PER_UPKEEP) {
        heap->pace = 0;
        pfa_tlab_revoke_all(heap);
    }
}

static bool is_over_idle_bound(void)
{
    size_t bound = pfa_idle_bound();
    return LOAD(pfa_segments.used_units) * UNIT_SIZE > bound / 8 &&
           pfa_idle_unused_bytes() + LOAD(pfa_segments.dirty_units) * UNIT_SIZE + reserved_bytes() >
               bound + LEAST_WORTH_PURGING;
}

/* Where one thread frees what another goes on allocating, the process does not shrink. But one
 * large block can be a whole burst. What is over the bound may lie in any class's slabs. */
static void look_at_bound(struct heap *heap, bool is_after_large)
{
    int64_t counted = pfa_profiler_counted();
    bool is_shrinking = heap->counted_at_look - counted > (int64_t)BYTES_BETWEEN_LOOKS / 2;
    heap->counted_at_look = counted;
    heap->freed_since_look = 0;
    bool is_over = (is_shrinking || is_after_large) && is_over_idle_bound();
    heap->is_shedding = is_shrinking && is_over;
    heap->classes_to_shed = is_over ? bitmap_span(0, SMALL_CLASSES) : 0;
}

/* For one step, and then until it has dealt with `least_bytes`. */
static void shed(struct heap *heap, size_t least_bytes)
{
    uint64_t start = pfa_os_time();
    size_t done = 0;
    for (; heap->classes_to_shed != 0; heap->classes_to_shed &= heap->classes_to_shed - 1) {
        unsigned size_class = lowest_bit(heap->classes_to_shed);
        for (uint64_t racks = LOAD(pfa_racks_with_surplus[size_class]); racks != 0;) {
            if (!can_proceed_at_once())
                return;
            size_t bytes = try_to_purge_one(&pfa_racks[lowest_bit(racks)], size_class, 0);
            if (bytes == 0)
                racks &= racks - 1;
            else if ((done += bytes) >= least_bytes &&
                     has_passed(pfa_os_time(), start, LONGEST_STEP))
                return;
        }
    }
}

void pfa_upkeep_after_return(struct heap *heap, unsigned size_class, size_t bytes)
{
    size_t large_bytes = size_class < SMALL_CLASSES ? 0 : bytes;
    pfa_purge_excess(large_bytes);
    /* A hook on madvise may free while this thread sheds. */
    if (!heap || pfa_release_depth != 0)
        return;
    note_burst(heap);
    if ((heap->freed_since_look += bytes) >= BYTES_BETWEEN_LOOKS)
        look_at_bound(heap, large_bytes != 0);
    if (heap->is_shedding && size_class < SMALL_CLASSES)
        heap->classes_to_shed |= (uint64_t)1 << size_class;
    /* The block may have stayed resident, and has lowered the bound by a fifth of its size. */
    if (heap->classes_to_shed != 0)
        shed(heap, large_bytes + large_bytes / 4);
}

bool pfa_return_memory(void)
{
    for (size_t i = 0; pfa_heap && i < CLASSES; i++)
        pfa_tlab_empty(pfa_heap, &pfa_heap->tlabs[i]);
    while (pfa_registry_dispose_of_one_ownerless())
        continue;
    /* A new sweep number tells the slabs that are partial or cached now from those that become so
     * later. Making one idle may cache it, and so takes a number of its own. */
    pfa_sweep_number.value++;
    struct rack *end = pfa_racks + pfa_racks_in_use;
    for (struct rack *rack = pfa_racks; rack < end; rack++) {
        for (unsigned size_class = 0; size_class < SMALL_CLASSES;) {
            lock_acquire(&rack->lock);
            size_class += !pfa_idle_purge_one(rack, size_class, 1);
        }
    }
    pfa_sweep_number.value++;
    for (struct rack *rack = pfa_racks; rack < end;) {
        lock_acquire(&rack->lock);
        rack += !pfa_slab_cache_age(rack, 1);
    }
    return pfa_purge_everything();
}

bool pfa_return_memory_for(size_t bytes)
{
    size_t mapped = (LOAD(pfa_segments.mapped_units[RUN_SMALL_PAGES]) +
                     LOAD(pfa_segments.mapped_units[RUN_HUGE_PAGES])) *
                    UNIT_SIZE;
    return (bytes <= mapped || pfa_os_has_room_for(bytes - mapped)) && pfa_return_memory();
}
