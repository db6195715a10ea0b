/* Heaps that a fork leaves behind. */
#include "alloc/heap/registry.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, SIZE = 48, WARM_UP = 10000 };

static pthread_barrier_t barrier;
static void *recent_chunks[THREADS];

/* Waits as if between setting the two ends of its region. */
static void *stop_mid_refill(void *recent)
{
    for (int i = 0; i < WARM_UP; i++)
        free(*(void **)recent = malloc(SIZE));
    struct tlab *tlab = &pfa_heap->tlabs[small_class_of(SIZE)];
    char *next = tlab->next;
    tlab->sequence++;
    tlab->next = (char *)&barrier;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    tlab->next = next;
    tlab->sequence++;
    return NULL;
}

static void dispose_of_the_heaps(void)
{
    int disposed = 0;
    while (pfa_registry_dispose_of_one_ownerless())
        disposed++;
    for (size_t i = 0; i < THREADS; i++) {
        const struct slab *slab = slab_of(recent_chunks[i]);
        if (slab && !is_marked_or_free(slab, position_in(slab, recent_chunks[i]).index))
            _exit(2);
    }
    _exit(disposed != THREADS);
}

static void the_child_takes_back_their_chunks_but_trusts_no_half_set_region(void **state)
{
    pthread_t threads[THREADS];
    profalloc_set_sample_rate(0);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, stop_mid_refill, &recent_chunks[i]);
    pthread_barrier_wait(&barrier);
    RUN_OK(.function = dispose_of_the_heaps);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_child_takes_back_their_chunks_but_trusts_no_half_set_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
