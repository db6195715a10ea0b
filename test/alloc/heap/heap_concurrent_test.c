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

/* Live throughout, in slabs that the workers share. */
static void *anchors[ANCHORS];
static _Atomic size_t mistakes, reports;
static _Atomic bool is_done;

/* Each allocation gets a number of its own, which travels beside the pointer. A chunk that is given
 * to two threads then has the wrong number for one of them. */
struct letter {
    size_t *chunk;
    size_t words, number;
};

static struct mailbox {
    pthread_mutex_t lock;
    struct letter letter;
} mailboxes[MAILBOXES];

static struct letter write_letter(size_t words)
{
    static _Atomic size_t last_number;
    struct letter letter = { malloc(words * sizeof(size_t)), words, ++last_number };
    letter.chunk[0] = letter.chunk[words - 1] = letter.number;
    return letter;
}

static struct letter exchange(struct mailbox *mailbox, struct letter letter)
{
    pthread_mutex_lock(&mailbox->lock);
    struct letter found = mailbox->letter;
    mailbox->letter = letter;
    pthread_mutex_unlock(&mailbox->lock);
    return found;
}

static void read_and_free(struct letter letter)
{
    mistakes += letter.chunk && (letter.chunk[0] != letter.number ||
                                 letter.chunk[letter.words - 1] != letter.number);
    free(letter.chunk);
}

static void *work(void *seed_bits)
{
    PROFALLOC_SCOPED_TAG("worker");
    uint64_t seed = (uintptr_t)seed_bits;
    for (int i = 0; i < OPERATIONS; i++) {
        uint64_t kind = next_random(&seed) % 100;
        size_t words = 1 + next_random(&seed) % (kind < 90 ? 20 : kind < 99 ? 2000 : 200000);
        struct letter letter =
            exchange(&mailboxes[next_random(&seed) % MAILBOXES], write_letter(words));
        if (letter.chunk && kind % 8 == 0)
            letter.chunk = realloc(letter.chunk, (letter.words + words) * sizeof(size_t));
        read_and_free(letter);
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
        profalloc_describe((char *)anchors[reports % ANCHORS] + reports * ANCHOR_SIZE, &chunk,
                           sizeof chunk);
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
    uint64_t samples_before = usage_of("worker").allocated.samples;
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
        read_and_free(exchange(&mailboxes[i], (struct letter){ 0 }));
    for (size_t i = 0; i < ANCHORS; i++)
        free(anchors[i]);
    assert_int_equal(mistakes, 0);
    assert_null(pfa_check_segments());
    struct profalloc_usage usage = usage_of("worker");
    assert_true(usage.allocated.samples > samples_before);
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
