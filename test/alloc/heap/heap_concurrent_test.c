/* Generations of threads free each other's chunks, while another thread reports without pause. */
#include "alloc/heap/invariants.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORKERS = 4, GENERATIONS = 5, OPERATIONS = 6000, MAILBOXES = 2048 };
enum { ANCHORS = 500, ANCHOR_SIZE = 77 };

static size_t *_Atomic mailboxes[MAILBOXES];
/* Live throughout, in slabs that the workers share. */
static void *anchors[ANCHORS];
static _Atomic size_t mistakes, reports;
static _Atomic bool is_done;

static size_t *stamped(size_t *chunk, size_t words)
{
    chunk[0] = chunk[words - 1] = words;
    return chunk;
}

static void *work(void *seed_bits)
{
    PROFALLOC_SCOPED_TAG("worker");
    uint64_t seed = (uintptr_t)seed_bits;
    for (int i = 0; i < OPERATIONS; i++) {
        uint64_t kind = next_random(&seed) % 100;
        size_t words = 1 + next_random(&seed) % (kind < 90 ? 20 : kind < 99 ? 2000 : 200000);
        size_t *chunk = stamped(malloc(words * sizeof *chunk), words);
        chunk = atomic_exchange(&mailboxes[next_random(&seed) % MAILBOXES], chunk);
        if (chunk && kind % 8 == 0)
            chunk = realloc(chunk, (chunk[0] + words) * sizeof *chunk);
        mistakes += chunk && chunk[chunk[0] - 1] != chunk[0];
        free(chunk);
    }
    mistakes += pfa_check_heap(pfa_heap) != NULL;
    return NULL;
}

static int count_anchor(const struct profalloc_chunk *chunk, void *count)
{
    *(size_t *)count += chunk->type && strcmp(chunk->type, "anchor") == 0;
    return 0;
}

static struct profalloc_usage usage_of(const char *name)
{
    struct profalloc_usage usage = { 0 };
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    for (size_t i = 0; i < snapshot->type_count; i++) {
        if (snapshot->types[i]->name && strcmp(snapshot->types[i]->name, name) == 0)
            usage = *snapshot->types[i]->usage;
    }
    profalloc_free_snapshot(snapshot);
    return usage;
}

static void *report(void *unused)
{
    int nowhere = open("/dev/null", O_WRONLY);
    for (; !is_done; reports++) {
        size_t walked = 0;
        struct profalloc_chunk chunk;
        profalloc_walk(count_anchor, &walked);
        mistakes += walked != ANCHORS;
        mistakes += usage_of("anchor").live.bytes != ANCHORS * ANCHOR_SIZE;
        mistakes += profalloc_mark() != 0 || profalloc_dump_fd(nowhere, "txt") != 0;
        profalloc_describe(mailboxes[reports % MAILBOXES], &chunk, sizeof chunk);
        malloc_trim(0);
    }
    close(nowhere);
    return unused;
}

static void *drop_anchors(void *unused)
{
    profalloc_set_sample_rate(1);
    for (size_t i = 0; i < ANCHORS; i++)
        anchors[i] = profalloc_calloc_typed(1, ANCHOR_SIZE, 1, "anchor");
    return unused;
}

static void run_at(uint64_t rate)
{
    pthread_t reporter, workers[WORKERS];
    pthread_create(&reporter, NULL, drop_anchors, NULL);
    pthread_join(reporter, NULL);
    profalloc_set_sample_rate(rate);
    is_done = false;
    reports = 0;
    pthread_create(&reporter, NULL, report, NULL);
    for (uintptr_t generation = 0; generation < GENERATIONS || reports < 2; generation++) {
        for (uintptr_t i = 0; i < WORKERS; i++)
            pthread_create(&workers[i], NULL, work, (void *)(generation * WORKERS + i));
        for (size_t i = 0; i < WORKERS; i++)
            pthread_join(workers[i], NULL);
    }
    is_done = true;
    pthread_join(reporter, NULL);

    for (size_t i = 0; i < MAILBOXES; i++)
        free(atomic_exchange(&mailboxes[i], NULL));
    for (size_t i = 0; i < ANCHORS; i++)
        free(anchors[i]);
    assert_int_equal(mistakes, 0);
    assert_null(pfa_check_segments());
    struct profalloc_usage usage = usage_of("worker");
    assert_true(usage.allocated.count > 0);
    assert_true(usage.live.count == 0);
}

static void reports_stay_right_with_every_chunk_sampled(void **state)
{
    run_at(1);
}

static void reports_stay_right_while_header_tables_come_and_go(void **state)
{
    run_at(2000);
}

static void reports_stay_right_at_the_default_rate(void **state)
{
    run_at(512 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_stay_right_with_every_chunk_sampled),
        cmocka_unit_test(reports_stay_right_while_header_tables_come_and_go),
        cmocka_unit_test(reports_stay_right_at_the_default_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
