/* The pool of heaps, and the life of a heap with its thread. */
#include "alloc/heap/registry.h"

#include "alloc/heap/count.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Looking at more heaps than are added bounds those of unnoticed ends by those of live threads. */
enum { PROBES_PER_NEW_HEAP = 2, HEAPS_BEFORE_PROBING = 16 };

/* To a walker, the heap of an ended thread is as good as a zeroed one, in whole or in part. */
struct pool pfa_heap_pool = { .record_size = sizeof(struct heap),
                              .link_offset = offsetof(struct heap, pool_link),
                              .returns_memory = true };
RANK_LOCK(pfa_heap_pool.lock, RANK_POOL);

THREAD_LOCAL struct own_heap pfa_own;

static struct lock lock;
RANK_LOCK(lock, RANK_REGISTRY);
/* Under the lock. */
static TAILQ_HEAD(, heap) attached = TAILQ_HEAD_INITIALIZER(attached);
_Atomic size_t pfa_attached_heaps;
static TAILQ_HEAD(, heap) abandoned = TAILQ_HEAD_INITIALIZER(abandoned);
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
    pfa_own = (struct own_heap){ 0 };
    if (!heap)
        return;
    lock_acquire(&lock);
    detach(heap);
    lock_release(&lock);
    dispose_of(heap);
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

/* A thread that allocates in its last round of key destructors ends without notice. */
static struct heap *detach_heap_of_gone_thread(void)
{
    for (int i = 0; i < PROBES_PER_NEW_HEAP && pfa_attached_heaps >= HEAPS_BEFORE_PROBING; i++) {
        struct heap *heap = TAILQ_FIRST(&attached);
        if (pfa_os_thread_is_gone(pfa_os_process_id(), heap->thread_id))
            return detach(heap);
        TAILQ_REMOVE(&attached, heap, queue);
        TAILQ_INSERT_TAIL(&attached, heap, queue);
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

static void open_heap(struct heap *heap)
{
    for (unsigned size_class = 0; size_class < CLASSES; size_class++)
        pfa_tlab_open(&heap->tlabs[size_class], size_class);
    memset(heap->scratch, 0, sizeof heap->scratch);
    heap->countdown.epoch = 0;
    heap->recent_large_bytes = 0;
    heap->unreported = heap->report_step = 0;
    heap->ticks_until_upkeep = 0;
    heap->pace = 0;
    heap->next_to_age = CLASSES;
    heap->thread_id = pfa_os_thread_id();
}

struct heap *pfa_heap_attach(void)
{
    struct heap *heap = pfa_pool_take(&pfa_heap_pool);
    if (!heap)
        return NULL;
    open_heap(heap);
    lock_acquire(&lock);
    struct heap *gone = detach_heap_of_gone_thread();
    heap->rack = join_emptiest_rack();
    TAILQ_INSERT_TAIL(&attached, heap, queue);
    pfa_attached_heaps++;
    lock_release(&lock);
    if (gone)
        dispose_of(gone);
    pfa_own =
        (struct own_heap){ heap, LARGEST_SMALL_SIZE + 1, WINDOW_UNITS, pfa_slab_map_place(heap) };
    pfa_watch_thread_end();
    return heap;
}

struct heap *pfa_heap_attach_for_free(void)
{
    return thread_is_ending ? pfa_heap : pfa_heap_attach();
}

bool pfa_registry_dispose_of_one_abandoned(void)
{
    lock_acquire(&lock);
    struct heap *heap = TAILQ_FIRST(&abandoned);
    if (heap)
        TAILQ_REMOVE(&abandoned, heap, queue);
    lock_release(&lock);
    if (heap)
        dispose_of(heap);
    return heap != NULL;
}

/* The heaps are only set aside: a child that soon execs should not pay for copying their pages. */
void pfa_registry_after_fork_in_child(void)
{
    if (pfa_heap)
        TAILQ_REMOVE(&attached, pfa_heap, queue);
    TAILQ_CONCAT(&abandoned, &attached, queue);
    for (unsigned i = 0; i < pfa_racks_in_use; i++)
        pfa_racks[i].threads = pfa_heap && pfa_heap->rack == &pfa_racks[i];
    pfa_attached_heaps = pfa_heap != NULL;
    if (pfa_heap) {
        TAILQ_INSERT_TAIL(&attached, pfa_heap, queue);
        pfa_heap->thread_id = pfa_os_thread_id();
    }
}
