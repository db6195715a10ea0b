/* Reports a thread's count, and has the tlabs recounted before that makes a new peak. */
#include "alloc/heap/count.h"

#include "alloc/heap/registry.h"
#include "alloc/heap/room.h"
#include "alloc/pages/purge.h"

enum {
    /* All threads together keep back the greater of these: bytes, and a part of the peak. The peak
     * may rise by as much between two recounts. */
    LEAST_TOLERANCE = 256 * KIB,
    PART_TOLERATED = 128,
    ROUGHNESS = 2 * MIB,
    /* Bounds the pause. A recount of more heaps goes on at the next report. */
    HEAPS_PER_STEP = 256,
    /* A busy pool can seem to be at a new peak after every request. So recounts that find no peak
     * earn this part of the time that passes, and can save up this much. */
    TIME_PER_CREDIT = 512,
    MOST_CREDIT = 4 * NANOSECONDS_PER_MILLISECOND,
};

/* Written by the thread that sets `is_busy`. */
static struct {
    atomic_flag is_busy;
    _Atomic int64_t verified; /* the highest count that a recount has left standing */
    size_t heaps_left;        /* of the recount under way */
    uint64_t paid_until;      /* the time by which the recounts so far will have been earned */
} recounts = { .is_busy = ATOMIC_FLAG_INIT };

static int64_t tolerance(uint64_t peak)
{
    return (int64_t)GREATER(peak / PART_TOLERATED, (uint64_t)LEAST_TOLERANCE);
}

static bool has_room(const struct tlab *tlab)
{
    stack_slot *bottom = LOAD(tlab->bottom);
    return bottom && bottom != pfa_no_room;
}

static void recount_heap(struct heap *heap, void *change)
{
    for (unsigned size_class = 0; size_class < CLASSES; size_class++) {
        struct tlab *tlab = &heap->tlabs[size_class];
        if (has_room(tlab))
            *(int64_t *)change += recount(heap, size_class, held_in(tlab, size_class)) *
                                  (int64_t)chunk_size_of(size_class);
    }
}

/* Returns whether the recount is complete. */
static bool recount_some(int64_t *change)
{
    uint64_t began = pfa_os_time();
    if ((int64_t)(recounts.paid_until - began) > 0)
        return false;
    size_t left = recounts.heaps_left != 0 ? recounts.heaps_left : LOAD(pfa_attached_heaps);
    left -= pfa_registry_visit_next(LESSER(left, HEAPS_PER_STEP), recount_heap, change);
    recounts.heaps_left = left;
    int64_t count = pfa_profiler_counted() + *change, verified = LOAD(recounts.verified);
    if (left == 0 && count > verified)
        STORE(recounts.verified, count);
    if (count <= verified + tolerance((uint64_t)verified) / 2) {
        uint64_t saved_time = (uint64_t)MOST_CREDIT * TIME_PER_CREDIT;
        if (began - recounts.paid_until > saved_time)
            recounts.paid_until = began - saved_time;
        recounts.paid_until += LESSER(pfa_os_time() - began, LONGEST_STEP) * TIME_PER_CREDIT;
    }
    return left == 0;
}

/* Returns whether the count with this change can be trusted to make a peak. */
static bool verify_peak(int64_t *change)
{
    int64_t verified = LOAD(recounts.verified);
    if (pfa_profiler_counted() + *change <= verified + tolerance((uint64_t)verified))
        return true;
    bool is_complete = false;
    if (!atomic_flag_test_and_set(&recounts.is_busy)) {
        is_complete = recount_some(change);
        atomic_flag_clear(&recounts.is_busy);
    }
    /* A rise that all the tlabs together could not explain is a peak in any case. */
    return is_complete ||
           pfa_profiler_counted() + *change - verified > (int64_t)LOAD(pfa_reserves.tlabs);
}

void pfa_count_report(struct heap *heap, bool may_be_peak)
{
    int64_t change = heap->unreported;
    heap->unreported = 0;
    may_be_peak = may_be_peak && verify_peak(&change);
    uint64_t peak = pfa_profiler_count(change, may_be_peak);
    int64_t live = GREATER(pfa_profiler_counted(), 0),
            rough = (int64_t)LOAD(pfa_rough_live_bytes.value);
    if (live < rough || live > rough + 2 * ROUGHNESS)
        STORE(pfa_rough_live_bytes.value, (uint64_t)GREATER(live - ROUGHNESS, 0));
    heap->report_step = tolerance(peak) / (int64_t)GREATER(LOAD(pfa_attached_heaps), 1);
}

void pfa_count_after_fork_in_child(void)
{
    atomic_flag_clear(&recounts.is_busy);
    recounts.heaps_left = 0;
}

static int add_correction(void *record, void *sum)
{
    const struct heap *heap = record;
    for (unsigned size_class = 0; size_class < CLASSES; size_class++) {
        const struct tlab *tlab = &heap->tlabs[size_class];
        if (has_room(tlab))
            *(int64_t *)sum +=
                (LOAD(heap->counted_free[size_class]) - (int64_t)held_in(tlab, size_class)) *
                (int64_t)chunk_size_of(size_class);
    }
    return 0;
}

int64_t pfa_count_correction(void)
{
    int64_t sum = pfa_heap ? pfa_heap->unreported : 0;
    pfa_pool_visit(&pfa_heap_pool, add_correction, &sum);
    return sum;
}
