/* The list of heaps, and the life of a heap with its thread. */
#include "alloc/heap/registry.h"

#include "alloc/chunk_header.h"
#include "alloc/metadata.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Values of thread_id that name no thread. */
enum { VACANT = 0, ABANDONED = -1 };

/* Looking at more heaps than are added bounds those of unnoticed ends by those of live threads. */
enum { PROBES_PER_NEW_HEAP = 3 };

struct heap *_Atomic pfa_heaps;

static struct lock lock;
/* Under the lock. */
static struct heap *vacant, *next_to_probe;
static int process_id;
static _Atomic bool has_abandoned;

static pthread_key_t end_key;
static bool has_end_key;
static THREAD_LOCAL bool thread_is_ending;

static void make_vacant(struct heap *heap)
{
    pfa_heap_vacate(heap);
    lock_acquire(&lock);
    heap->thread_id = VACANT;
    heap->next_vacant = vacant;
    vacant = heap;
    lock_release(&lock);
}

static void on_thread_end(void *unused)
{
    (void)unused;
    pfa_profiler_thread_ends();
    struct heap *heap = pfa_heap;
    thread_is_ending = true;
    pfa_heap = &pfa_no_heap;
    if (heap_is_real(heap))
        make_vacant(heap);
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
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
    pfa_watch_thread_end();
}

/* A thread that allocates in its last round of key destructors ends without notice. */
static struct heap *find_heap_of_gone_thread(void)
{
    for (int probe = 0; probe < PROBES_PER_NEW_HEAP && pfa_heaps; probe++) {
        struct heap *heap = next_to_probe ? next_to_probe : pfa_heaps;
        next_to_probe = heap->next;
        if (heap->thread_id == ABANDONED || pfa_os_thread_is_gone(process_id, heap->thread_id))
            return heap;
    }
    return NULL;
}

static struct heap *new_heap(void)
{
    struct heap *heap = pfa_metadata_allocate(sizeof *heap, _Alignof(struct heap));
    if (!heap)
        return NULL;
    if (!pfa_heaps)
        process_id = getpid();
    heap->next = pfa_heaps;
    /* A heap made between the fork handlers must be held like the rest, to be released with them.
     */
    if (pfa_holds_every_lock)
        lock_acquire(&heap->lock);
    pfa_heaps = heap;
    return heap;
}

struct heap *pfa_heap_attach(void)
{
    int thread_id = pfa_os_thread_id();
    lock_acquire(&lock);
    struct heap *heap = vacant;
    if (heap)
        vacant = heap->next_vacant;
    else if (!(heap = find_heap_of_gone_thread()))
        heap = new_heap();
    if (heap)
        heap->thread_id = thread_id;
    lock_release(&lock);
    if (heap) {
        pfa_tlab_reset_all(heap);
        pfa_heap = heap;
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
    for (struct heap *heap = pfa_heaps; heap; heap = heap->next) {
        lock_acquire(&lock);
        bool is_abandoned = heap->thread_id == ABANDONED;
        if (is_abandoned)
            heap->thread_id = pfa_os_thread_id();
        lock_release(&lock);
        if (is_abandoned)
            make_vacant(heap);
    }
}

/* In their order. The list's own lock comes first, and is what keeps the list still. */
static void for_each_inner_lock(void (*apply)(struct lock *))
{
    for (struct heap *heap = pfa_heaps; heap; heap = heap->next)
        apply(&heap->lock);
    apply(&pfa_orphanage.lock);
    apply(&pfa_segments.lock);
    apply(&pfa_slab_pool.lock);
    apply(&pfa_header_row_pool.lock);
    apply(&pfa_header_group_pool.lock);
    apply(&pfa_metadata_lock);
}

void pfa_allocator_before_fork(void)
{
    lock_acquire(&lock);
    for_each_inner_lock(lock_acquire);
    pfa_holds_every_lock = true;
}

void pfa_allocator_after_fork(bool is_child)
{
    pfa_holds_every_lock = false;
    for_each_inner_lock(lock_release);
    if (is_child) {
        /* Only marked: a child that soon execs should not pay for copying their pages. */
        process_id = getpid();
        for (struct heap *heap = pfa_heaps; heap; heap = heap->next) {
            if (heap->thread_id != VACANT)
                heap->thread_id = heap == pfa_heap ? pfa_os_thread_id() : ABANDONED;
        }
        has_abandoned = true;
    }
    lock_release(&lock);
}
