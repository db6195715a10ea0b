/* Started under RLIMIT_AS, a program can allocate at least half of the limit, gets NULL and ENOMEM
 * at the end, and can do so again in another block size after freeing. */
#include "test/safety/support.h"

static void *chain;

static size_t exhaust(size_t size)
{
    size_t total = 0;
    errno = 0;
    for (void *block; (block = malloc(size)); total += size)
        chain_add(&chain, block);
    CHECK(errno == ENOMEM);
    return total;
}

static void use_half_of(size_t limit, size_t size)
{
    size_t unavailable = limit - exhaust(size);
    chain_free(&chain);
    CHECK_AT_MOST(unavailable, limit / 2);
}

SCENARIO(each_size_reuses_the_space_of_the_last)
{
    const size_t limit = 400 * MIB, sizes[] = { 2000, 8 * MIB, 50000, MIB, 70 * MIB, 300 * KIB };
    limit_address_space(limit);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        use_half_of(limit, sizes[i]);
}

SCENARIO(a_tight_limit_is_usable)
{
    const size_t limit = 100 * MIB, sizes[] = { 200, 5 * MIB, 20000 };
    limit_address_space(limit);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        use_half_of(limit, sizes[i]);
}

SCENARIO(realloc_grows_past_half_of_the_limit)
{
    const size_t limit = 400 * MIB, step = 8 * MIB;
    limit_address_space(limit);
    size_t size = step;
    void *block = filled_block(size);
    for (void *grown; (grown = realloc(block, size + step)); size += step)
        block = grown;
    CHECK(errno == ENOMEM);
    check_filled(block, step, FILLING);
    free(block);
    CHECK_AT_MOST(limit - size, limit / 3);
}

static sem_t heap_is_full;

static void *free_everything(void *unused)
{
    sem_wait(&heap_is_full);
    free(malloc(100));
    chain_free(&chain);
    return unused;
}

SCENARIO(a_new_thread_can_free_when_nothing_is_left)
{
    const size_t limit = 128 * MIB;
    limit_address_space(limit);
    sem_init(&heap_is_full, 0, 0);
    pthread_t thread = start_thread_on(NULL, 256 * KIB, free_everything, NULL);
    for (size_t size = 4 * KIB; size >= 16; size /= 2)
        exhaust(size);
    while (mmap(NULL, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        continue;
    sem_post(&heap_is_full);
    join_thread(thread);
    use_half_of(limit, 6 * MIB);
    report();
}

SCENARIO(one_block_grows_to_nearly_all_of_it)
{
    const size_t limit = 1024 * MIB;
    limit_address_space(limit);
    size_t size = 0;
    char *block = NULL;
    for (char *grown; (grown = realloc(block, size + 4 * MIB)); size += 4 * MIB) {
        block = grown;
        CHECK(size == 0 || block[size - 1] == FILLING);
        block[size + 4 * MIB - 1] = FILLING;
    }
    free(block);
    CHECK_AT_MOST(limit - size, 40 * MIB);
}
