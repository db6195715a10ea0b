/* Frees by a thread that does not own the slab. */
#include "alloc/heap/heap.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <pthread.h>
#include <stdlib.h>

enum { SIZE = 208, COUNT = 100000 };

static void *chunks[COUNT];

static void *free_chunks(void *count)
{
    for (size_t i = 0; i < (size_t)count; i++)
        free(chunks[i]);
    return NULL;
}

static struct slab *allocate_and_free_remotely(size_t count)
{
    pthread_t thread;
    profalloc_set_sample_rate(0);
    for (size_t i = 0; i < count; i++)
        chunks[i] = malloc(SIZE);
    pfa_tlab_reset_all(pfa_heap);
    struct slab *first = slab_of(chunks[0]);
    pthread_create(&thread, NULL, free_chunks, (void *)count);
    pthread_join(thread, NULL);
    return first;
}

/* Otherwise its later words could be kept out of play with their chunks still in remote bits. */
static void a_slab_is_not_wholly_free_until_its_remote_frees_are_collected(void **state)
{
    struct slab *slab = allocate_and_free_remotely(100);
    assert_int_equal(slab_outstanding(slab), 0);
    assert_false(slab_is_wholly_free(slab));
    pfa_slab_collect(slab);
    assert_true(slab_is_wholly_free(slab));
}

static void the_freeing_thread_releases_the_slabs_of_an_owner_that_waits(void **state)
{
    allocate_and_free_remotely(COUNT);
    size_t in_slabs = 0;
    for (size_t i = 0; i < COUNT; i++)
        in_slabs += slab_of(chunks[i]) != NULL;
    assert_in_range(in_slabs, 0, COUNT / 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slab_is_not_wholly_free_until_its_remote_frees_are_collected),
        cmocka_unit_test(the_freeing_thread_releases_the_slabs_of_an_owner_that_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
