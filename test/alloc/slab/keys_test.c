/* No double free gives one chunk to two callers, even if the program has written over its key. */
#include "alloc/heap/heap.h"
#include "alloc/slab/keys.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TRIALS = 120, MOST_BLOCKS = 1500, GAVE_IT_TWICE = 3, FILLING = 0x33 };

static uint64_t seed;
static size_t size, count;
static char *blocks[MOST_BLOCKS];

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

static void *release(void *block)
{
    free(block);
    return NULL;
}

static void free_in_some_thread(void *block)
{
    pthread_t thread;
    if (!is_emulated() && below(4) == 0 && pthread_create(&thread, NULL, release, block) == 0)
        pthread_join(thread, NULL);
    else
        free(block);
}

/* Each block holds its number after its first word, so one that is given twice loses one. */
static void allocate_all(char **list, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        list[i] = memset(malloc(size), FILLING, 16);
        memcpy(list[i] + 8, &i, sizeof i);
        if (below(300) == 0)
            malloc_trim(0);
    }
    for (size_t i = 0; i < length; i++) {
        if (memcmp(list[i] + 8, &i, sizeof i) != 0)
            _exit(GAVE_IT_TWICE);
    }
}

static void free_twice_and_go_on(void)
{
    static char *later[4 * MOST_BLOCKS];
    const size_t sizes[] = { 16, 48, 1000, 5000, 40 * KIB, 200 * KIB };
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    profalloc_set_sample_rate(below(4) == 0 ? 1 : 512 * KIB);
    size = sizes[below(COUNT_OF(sizes))];
    count = size > 4 * KIB ? 30 : MOST_BLOCKS;
    for (int round = 0; round < 4; round++) {
        allocate_all(blocks, count);
        for (size_t i = 0; i < count && round < 3; i++)
            free(blocks[i]);
    }
    char *victim = blocks[count / 2];
    free_in_some_thread(victim);
    for (size_t i = 0, between = below(2) ? below(4) : below(count / 2); i < between; i++)
        free(blocks[i]);
    if (below(3) == 0 && size <= 4 * KIB)
        malloc_trim(0);
    if (slab_of(victim))
        memset(victim, FILLING, 8);
    free_in_some_thread(victim);
    allocate_all(later, 4 * count);
    for (size_t i = 0; i < 4 * count; i++)
        free(later[i]);
    malloc_trim(0);
}

static void the_process_stops_first(void **state)
{
#ifdef PFA_DEBUG
    const char *diagnosis =
        "profalloc: "; /* The chunk's two places may break an invariant first. */
#else
    const char *diagnosis = "profalloc: double free of";
#endif
    for (uint64_t trial = 1; trial <= TRIALS; trial++) {
        seed = trial;
        struct outcome outcome = RUN(.function = free_twice_and_go_on);
        if (outcome.status != 128 + SIGABRT || !strstr(outcome.errors, diagnosis))
            fail_msg("trial %d: status %d\n%s", (int)trial, outcome.status, outcome.errors);
    }
}

static void free_again_into_a_full_stack(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    profalloc_set_sample_rate(0);
    size = 48;
    for (size_t i = 0; i < MOST_BLOCKS; i++)
        blocks[i] = malloc(size);
    const struct tlab *tlab = tlab_at(pfa_heap, tlab_offset_for(size));
    size_t freed = 0;
    while (freed < MOST_BLOCKS / 2 || !tlab_is_full(tlab))
        free(blocks[freed++]);
    free(blocks[freed - 10]);
    _exit(0);
}

/* Making room would return the first copy, which can end its slab before the second is pushed. */
static void a_second_free_into_a_full_stack_is_refused_at_once(void **state)
{
    assert_contains(RUN(.function = free_again_into_a_full_stack).errors, "double free of");
}

static void write_after_free(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    char *volatile block = NULL;
    for (int i = 0; i < 10000; i++)
        free(block = malloc(48));
    *block ^= 1;
    for (int i = 0; i < 10000; i++)
        blocks[0] = malloc(48);
}

static void a_lost_key_names_both_its_causes(void **state)
{
    assert_contains(RUN(.function = write_after_free).errors,
                    "freed twice, or written to after its free");
}

/* As a constructor does that stores a register which it never set. */
static void a_live_chunk_that_holds_the_key_is_freed_like_any_other(void **state)
{
    for (size_t bytes = 48; bytes < MIB; bytes *= 64) {
        for (size_t i = 0; i < 2000; i++) {
            char *chunk = malloc(bytes);
            uint64_t key = key_of(slab_of(chunk)->size_class);
            write_key(chunk, key);
            chunk = i % 2 ? realloc(chunk, bytes - 1) : chunk;
            assert_true(has_key(chunk, key));
            free(chunk);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_process_stops_first),
        cmocka_unit_test(a_second_free_into_a_full_stack_is_refused_at_once),
        cmocka_unit_test(a_lost_key_names_both_its_causes),
        cmocka_unit_test(a_live_chunk_that_holds_the_key_is_freed_like_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
