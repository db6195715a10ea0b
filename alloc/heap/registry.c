/* The pool of heaps, and the life of a heap with its thread. */
#include "alloc/heap/registry.h"

#include "alloc/slab/chunk_header.h"

#include <errno.h>
#include <pthread.h>

/* The thread id of a heap that a fork left behind. */
enum { ABANDONED = -1 };

/* Looking at more heaps than are added bounds those of unnoticed ends by those of live threads. */
enum { PROBES_PER_NEW_HEAP = 2, HEAPS_BEFORE_PROBING = 16 };

/* A vacated heap is as good as a zeroed one, in whole or in part. */
struct pool pfa_heap_pool = { .record_size = sizeof(struct heap),
                              .link_offset = offsetof(struct heap, pool_link),
                              .returns_memory = true };
RANK_LOCK(pfa_heap_pool.lock, RANK_POOL);

static struct lock lock;
RANK_LOCK(lock, RANK_REGISTRY);
/* Under the lock. */
static TAILQ_HEAD(, heap) attached = TAILQ_HEAD_INITIALIZER(attached);
_Atomic size_t pfa_attached_heaps;
static _Atomic bool has_abandoned;

static pthread_key_t end_key;
static bool has_end_key;
static THREAD_LOCAL bool thread_is_ending;

/* Under the lock. */
static struct heap *detach(struct heap *heap)
{
    TAILQ_REMOVE(&attached, heap, queue);
    pfa_attached_heaps--;
    return heap;
}

static void dispose_of(struct heap *heap)
{
    pfa_heap_vacate(heap);
    pfa_pool_flush(&pfa_slab_pool, &heap->spares.slabs);
    pfa_pool_flush(&pfa_header_row_pool, &heap->spares.rows);
    pfa_pool_flush(&pfa_header_group_pool, &heap->spares.groups);
    pfa_pool_give(&pfa_heap_pool, heap);
}

static void on_thread_end(void *unused)
{
    (void)unused;
    pfa_profiler_thread_ends();
    struct heap *heap = pfa_heap;
    thread_is_ending = true;
    set_thread_heap(NULL);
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
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
    pfa_watch_thread_end();
}

/* A thread that allocates in its last round of key destructors ends without notice. */
static struct heap *detach_heap_of_gone_thread(void)
{
    for (int i = 0; i < PROBES_PER_NEW_HEAP && pfa_attached_heaps >= HEAPS_BEFORE_PROBING; i++) {
        struct heap *heap = TAILQ_FIRST(&attached);
        if (heap->thread_id == ABANDONED ||
            pfa_os_thread_is_gone(pfa_os_process_id(), heap->thread_id))
            return detach(heap);
        TAILQ_REMOVE(&attached, heap, queue);
        TAILQ_INSERT_TAIL(&attached, heap, queue);
    }
    return NULL;
}

struct heap *pfa_heap_attach(void)
{
    int thread_id = pfa_os_thread_id();
    lock_acquire(&lock);
    struct heap *heap = detach_heap_of_gone_thread();
    if (heap || (heap = pfa_pool_take(&pfa_heap_pool))) {
        heap->thread_id = thread_id;
        TAILQ_INSERT_TAIL(&attached, heap, queue);
        pfa_attached_heaps++;
    }
    lock_release(&lock);
    if (heap) {
        pfa_heap_put_away_slabs(heap); /* A fork may have stopped its last thread mid-refill. */
        set_thread_heap(heap);
        pfa_watch_thread_end();
    }
    return pfa_heap;
}

struct heap *pfa_heap_attach_for_free(void)
{
    return thread_is_ending ? pfa_heap : pfa_heap_attach();
}

void pfa_registry_vacate_abandoned(void)
{
    if (!LOAD(has_abandoned) || !atomic_exchange(&has_abandoned, false))
        return;
    TAILQ_HEAD(, heap) abandoned = TAILQ_HEAD_INITIALIZER(abandoned);
    lock_acquire(&lock);
    for (struct heap *heap = TAILQ_FIRST(&attached), *next; heap; heap = next) {
        next = TAILQ_NEXT(heap, queue);
        if (heap->thread_id == ABANDONED) {
            detach(heap);
            TAILQ_INSERT_TAIL(&abandoned, heap, queue);
        }
    }
    lock_release(&lock);
    for (struct heap *heap = TAILQ_FIRST(&abandoned), *next; heap; heap = next) {
        next = TAILQ_NEXT(heap, queue);
        dispose_of(heap);
    }
}

void pfa_registry_after_fork_in_child(void)
{
    /* Only marked: a child that soon execs should not pay for copying their slabs. */
    for (struct heap *heap = TAILQ_FIRST(&attached); heap; heap = TAILQ_NEXT(heap, queue))
        heap->thread_id = heap == pfa_heap ? pfa_os_thread_id() : ABANDONED;
    has_abandoned = true;
}
