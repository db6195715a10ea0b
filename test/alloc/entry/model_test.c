/* Random operations, checked against a shadow map of what should be live. Each round runs in a new
 * thread or in the main one, so frees meet own, foreign and orphaned slabs. */
#include "alloc/heap/invariants.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 3000, ROUNDS = 6, OPERATIONS = 12000, STAMP_STRIDE = 509 };

static struct block {
    unsigned char *address;
    size_t size;
    unsigned char stamp;
    int visits;
} shadow[SLOTS];

static uint64_t seed = 2026;
static size_t mistakes;

static size_t random_size(void)
{
    uint64_t kind = next_random(&seed) % 2000;
    unsigned bits = kind < 1500 ? 8 : kind < 1900 ? 13 : kind < 1985 ? 18 : kind < 1999 ? 22 : 26;
    return 1 + next_random(&seed) % ((size_t)1 << bits);
}

/* Every byte of a small block, and a spread of those of a large one. */
static size_t next_stamped(size_t offset)
{
    return offset + 1 + offset / 256 * STAMP_STRIDE / 64;
}

static void check_stamp(const struct block *block, size_t size, unsigned char stamp)
{
    for (size_t i = 0; i < size; i = next_stamped(i))
        mistakes += block->address[i] != stamp;
}

static void allocate(struct block *block, size_t size)
{
    size_t alignment = MINIMUM_ALIGNMENT;
    switch (next_random(&seed) % 4) {
    case 0:
        block->address = calloc(1, size);
        check_stamp(block, size, 0);
        break;
    case 1:
        alignment = (size_t)8 << next_random(&seed) % (next_random(&seed) % 50 ? 10 : 21);
        block->address = aligned_alloc(alignment, size);
        break;
    default:
        block->address = malloc(size);
    }
    mistakes += (uintptr_t)block->address % alignment != 0;
}

static void operate(struct block *block)
{
    size_t size = random_size();
    check_stamp(block, block->size, block->stamp);
    if (!block->address) {
        allocate(block, size);
    } else if (next_random(&seed) % 3 == 0) {
        size = next_random(&seed) % 2 ? size : 1 + block->size / 2 + size % (block->size + 1);
        block->address = realloc(block->address, size);
        check_stamp(block, LESSER(size, block->size), block->stamp);
    } else {
        free(block->address);
        *block = (struct block){ 0 };
        return;
    }
    mistakes += malloc_usable_size(block->address) < size;
    block->size = size;
    block->stamp = (unsigned char)(1 + next_random(&seed) % 255);
    for (size_t i = 0; i < size; i = next_stamped(i))
        block->address[i] = block->stamp;
}

static void *run_round(void *broken)
{
    PROFALLOC_SCOPED_TAG("model");
    for (int i = 0; i < OPERATIONS; i++)
        operate(&shadow[next_random(&seed) % SLOTS]);
    *(const char **)broken = pfa_check_heap(pfa_heap);
    return NULL;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct block *)a)->address;
    uintptr_t second = (uintptr_t)((const struct block *)b)->address;
    return (first > second) - (first < second);
}

static int visit(const struct profalloc_chunk *chunk, void *strangers)
{
    struct block key = { .address = chunk->address };
    struct block *block = bsearch(&key, shadow, SLOTS, sizeof key, by_address);
    if (!block) {
        mistakes += chunk->type != NULL;
        *(size_t *)strangers += 1;
        return 0;
    }
    block->visits++;
    mistakes +=
        chunk->stack_id ? chunk->requested_size != block->size : profalloc_get_sample_rate() == 1;
    return 0;
}

/* Returns how many live chunks are not the model's. */
static size_t compare_with_walker(void)
{
    size_t strangers = 0;
    qsort(shadow, SLOTS, sizeof *shadow, by_address);
    profalloc_walk(visit, &strangers);
    for (struct block *block = shadow; block < shadow + SLOTS; block++) {
        assert_int_equal(block->visits, block->address != NULL);
        block->visits = 0;
        assert_true(block == shadow || !block[-1].address ||
                    block[-1].address + malloc_usable_size(block[-1].address) <= block->address);
    }
    return strangers;
}

static void run_model_at(uint64_t rate)
{
    profalloc_set_sample_rate(rate);
    size_t strangers = compare_with_walker();
    for (int round = 0; round < ROUNDS; round++) {
        const char *broken = NULL;
        pthread_t thread;
        if (round % 3 == 0) {
            run_round(&broken);
        } else {
            assert_int_equal(pthread_create(&thread, NULL, run_round, &broken), 0);
            pthread_join(thread, NULL);
        }
        assert_string_equal(broken ? broken : "", "");
        assert_null(pfa_check_segments());
        /* libc keeps one allocation with the stack of an ended thread. */
        assert_in_range(compare_with_walker(), strangers, strangers + 1);
        assert_int_equal(mistakes, 0);
    }
    for (struct block *block = shadow; block < shadow + SLOTS; block++)
        free(block->address);
    memset(shadow, 0, sizeof shadow);
}

static void the_heap_matches_its_model_with_every_chunk_sampled(void **state)
{
    run_model_at(1);
}

static void the_heap_matches_its_model_with_some_chunks_sampled(void **state)
{
    run_model_at(3000);
}

static void the_heap_matches_its_model_with_no_chunk_sampled(void **state)
{
    run_model_at(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_matches_its_model_with_every_chunk_sampled),
        cmocka_unit_test(the_heap_matches_its_model_with_some_chunks_sampled),
        cmocka_unit_test(the_heap_matches_its_model_with_no_chunk_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
