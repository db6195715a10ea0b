/* Heaps that a fork leaves behind. */
#include "alloc/heap/registry.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Enough that a new thread looks for a heap to take over. */
enum { THREADS = 20, SIZE = 48 };

static pthread_barrier_t barrier;
static char stale_memory[CHUNKS_PER_WORD * SIZE];

/* Waits as if between moving its region to a word and setting the region's base. */
static void *stop_mid_refill(void *unused)
{
    free(malloc(SIZE));
    pfa_tlab_reset_all(pfa_heap);
    struct tlab *tlab = tlab_for(SIZE);
    char *base = tlab->base;
    tlab->base = stale_memory;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    tlab->base = base;
    return unused;
}

static void *allocate_one(void *unused)
{
    return malloc(SIZE);
}

static void allocate_in_a_new_thread(void)
{
    pthread_t thread;
    void *chunk = NULL;
    pthread_create(&thread, NULL, allocate_one, NULL);
    pthread_join(thread, &chunk);
    _exit(slab_of(chunk) == NULL);
}

static void a_thread_in_the_child_trusts_no_region_of_the_heap_it_takes_over(void **state)
{
    if (is_emulated())
        skip(); /* qemu cannot start a thread after forking with several. */
    pthread_t threads[THREADS];
    profalloc_set_sample_rate(0);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, stop_mid_refill, NULL);
    pthread_barrier_wait(&barrier);
    RUN_OK(.function = allocate_in_a_new_thread);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_in_the_child_trusts_no_region_of_the_heap_it_takes_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
