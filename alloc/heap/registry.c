/* The pool of heaps, and the life of a heap with its thread. */
#include "alloc/heap/registry.h"

#include "alloc/heap/count.h"
#include "alloc/heap/upkeep.h"
#include "alloc/pages/purge.h"

#include <errno.h>
#include <pthread.h>

/* Looking at more heaps than are added bounds those of unnoticed ends by those of live threads. */
enum { PROBES_PER_NEW_HEAP = 2, HEAPS_BEFORE_PROBING = 16 };
enum { MOST_PARKED = 16 };

/* To a walker, the heap of an ended thread is as good as a zeroed one, in whole or in part. */
struct pool pfa_heap_pool = { .record_size = sizeof(struct heap),
                              .link_offset = offsetof(struct heap, pool_link),
                              .returns_memory = true };
RANK_LOCK(pfa_heap_pool.lock, RANK_POOL);

THREAD_LOCAL struct own_heap pfa_own;
bool pfa_heap_is_prepared_for_scan;

static struct lock lock;
RANK_LOCK(lock, RANK_REGISTRY);
/* Under the lock. */
static TAILQ_HEAD(, heap) attached = TAILQ_HEAD_INITIALIZER(attached);
_Atomic size_t pfa_attached_heaps;
static TAILQ_HEAD(, heap) abandoned = TAILQ_HEAD_INITIALIZER(abandoned);
/* The heaps of ended threads are emptied but keep their room until the next sweep, so that threads
 * which come and go need not each earn it again. */
static TAILQ_HEAD(, heap) parked = TAILQ_HEAD_INITIALIZER(parked);
static _Atomic size_t parked_heaps;
static _Atomic bool may_have_abandoned;
static unsigned rack_limit = 1;

static pthread_key_t end_key;
static bool has_end_key;
static THREAD_LOCAL bool thread_is_ending;

/* Under the lock. */
static struct heap *detach(struct heap *heap)
{
    TAILQ_REMOVE(&attached, heap, queue);
    pfa_attached_heaps--;
    heap->rack->threads--;
    return heap;
}

static void dispose_of(struct heap *heap)
{
    for (size_t i = 0; i < CLASSES; i++)
        pfa_tlab_close(heap, &heap->tlabs[i]);
    pfa_count_report(heap, false);
    pfa_pool_give(&pfa_heap_pool, heap);
}

static void on_thread_end(void *unused)
{
    (void)unused;
    pfa_profiler_thread_ends();
    struct heap *heap = pfa_heap;
    thread_is_ending = true;
    if (!heap)
        return;
    for (size_t i = 0; i < CLASSES; i++)
        pfa_tlab_empty(heap, &heap->tlabs[i]);
    pfa_count_report(heap, false);
    lock_acquire(&lock);
    /* Under the lock, so that a signal handler's fork never finds the heap attached to nobody. */
    pfa_own = (struct own_heap){ 0 };
    detach(heap);
    bool is_parked = parked_heaps < MOST_PARKED;
    if (is_parked) {
        TAILQ_INSERT_HEAD(&parked, heap, queue);
        parked_heaps++;
    }
    lock_release(&lock);
    if (!is_parked)
        dispose_of(heap);
    pfa_purge_excess(0);
}

void pfa_watch_thread_end(void)
{
    int errno_before = errno;
    if (has_end_key)
        pthread_setspecific(end_key, &end_key);
    errno = errno_before;
}

void pfa_registry_start(void)
{
    pfa_os_process_id(); /* Its one system call must not come later, in a sandbox. */
    rack_limit = LESSER(pfa_os_processors() * RACKS_PER_PROCESSOR, MOST_RACKS);
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
    pfa_watch_thread_end();
}

/* Under the lock. Moves the first attached heap to the end, and returns it. */
static struct heap *rotate(void)
{
    struct heap *heap = TAILQ_FIRST(&attached);
    TAILQ_REMOVE(&attached, heap, queue);
    TAILQ_INSERT_TAIL(&attached, heap, queue);
    return heap;
}

/* A thread that allocates in its last round of key destructors ends without notice. */
static struct heap *detach_heap_of_gone_thread(void)
{
    for (int i = 0; i < PROBES_PER_NEW_HEAP && pfa_attached_heaps >= HEAPS_BEFORE_PROBING; i++) {
        struct heap *heap = rotate();
        if (pfa_os_thread_is_gone(pfa_os_process_id(), heap->thread_id))
            return detach(heap);
    }
    return NULL;
}

static struct rack *join_emptiest_rack(void)
{
    struct rack *emptiest = pfa_racks;
    for (struct rack *rack = pfa_racks; rack < pfa_racks + rack_limit && emptiest->threads != 0;
         rack++)
        emptiest = rack->threads < emptiest->threads ? rack : emptiest;
    emptiest->threads++;
    pfa_racks_in_use = GREATER(pfa_racks_in_use, rack_number(emptiest) + 1);
    return emptiest;
}

/* Under the lock. NULL if there is none. */
static struct heap *unpark(void)
{
    struct heap *heap = TAILQ_FIRST(&parked);
    if (heap) {
        TAILQ_REMOVE(&parked, heap, queue);
        parked_heaps--;
    }
    return heap;
}

static struct heap *find_heap(void)
{
    struct heap *heap = NULL;
    if (LOAD(parked_heaps) != 0) {
        lock_acquire(&lock);
        heap = unpark();
        lock_release(&lock);
    }
    if (heap || !(heap = pfa_pool_take(&pfa_heap_pool)))
        return heap;
    pfa_keys_choose();
    for (unsigned size_class = 0; size_class < CLASSES; size_class++)
        pfa_tlab_open(&heap->tlabs[size_class], size_class);
    heap->large_room = 0;
    heap->last_ageing = pfa_os_coarse_time();
    return heap;
}

static void start_life(struct heap *heap)
{
    heap->epoch = pfa_sampling_epoch.value;
    pfa_tlab_reset_all(heap);
    for (struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + CLASSES; tlab++) {
        tlab->watch = (struct scratch_watch){ 0 };
        /* Or many threads that each need a few chunks would earn room as if they were one. */
        tlab->misses = 0;
    }
    heap->unreported = heap->report_step = 0;
    heap->ticks_until_upkeep = 0;
    heap->pace = 0;
    heap->next_to_age = CLASSES;
    heap->freed_since_look = 0;
    heap->counted_at_look = 0;
    heap->is_shedding = false;
    heap->classes_to_shed = 0;
    heap->thread_id = pfa_os_thread_id();
}

struct heap *pfa_heap_attach(void)
{
    struct heap *heap = find_heap();
    if (!heap)
        return NULL;
    start_life(heap);
    lock_acquire(&lock);
    struct heap *gone = detach_heap_of_gone_thread();
    heap->rack = join_emptiest_rack();
    TAILQ_INSERT_TAIL(&attached, heap, queue);
    pfa_attached_heaps++;
    pfa_own = (struct own_heap){ heap, pfa_heap_is_prepared_for_scan ? 0 : heap->epoch };
    lock_release(&lock);
    if (gone)
        dispose_of(gone);
    pfa_watch_thread_end();
    return heap;
}

void pfa_prepare_heap_for_scan(void)
{
    pfa_heap_is_prepared_for_scan = true;
    pfa_own.fast_epoch = 0;
}

struct heap *pfa_heap_attach_for_free(void)
{
    return thread_is_ending ? pfa_heap : pfa_heap_attach();
}

bool pfa_registry_has_ownerless(void)
{
    return LOAD(parked_heaps) != 0 || LOAD(may_have_abandoned);
}

bool pfa_registry_dispose_of_one_ownerless(void)
{
    lock_acquire(&lock);
    struct heap *heap = TAILQ_FIRST(&abandoned);
    STORE(may_have_abandoned, heap != NULL);
    if (heap)
        TAILQ_REMOVE(&abandoned, heap, queue);
    else
        heap = unpark();
    lock_release(&lock);
    if (heap)
        dispose_of(heap);
    return heap != NULL;
}

size_t pfa_registry_visit_next(size_t count, void (*visit)(struct heap *, void *), void *context)
{
    if (!lock_try(&lock))
        return 0;
    for (size_t left = LESSER(count, LOAD(pfa_attached_heaps)); left != 0; left--)
        visit(rotate(), context);
    lock_release(&lock);
    return count;
}

/* The heaps are only set aside: a child that soon execs should not pay for copying their pages. */
void pfa_registry_after_fork_in_child(void)
{
    if (pfa_heap)
        TAILQ_REMOVE(&attached, pfa_heap, queue);
    TAILQ_CONCAT(&abandoned, &attached, queue);
    STORE(may_have_abandoned, true);
    pfa_upkeep_after_fork_in_child();
    pfa_count_after_fork_in_child();
    for (unsigned i = 0; i < pfa_racks_in_use; i++)
        pfa_racks[i].threads = pfa_heap && pfa_heap->rack == &pfa_racks[i];
    pfa_attached_heaps = pfa_heap != NULL;
    if (pfa_heap) {
        TAILQ_INSERT_TAIL(&attached, pfa_heap, queue);
        pfa_heap->thread_id = pfa_os_thread_id();
    }
}
