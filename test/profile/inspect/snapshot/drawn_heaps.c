/* Draws heaps of many shapes, and keeps the truth about them. */
#include "profile/runtime/dump/dump.h"
#include "test/profile/inspect/snapshot/trials.h"
#include "test/support/support.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BLOCKS = 1 << 20, MOST_SAMPLES = 1 << 14 };

const char *const tags[SITES] = { "a", "b", "c", "d" };

static struct block {
    void *address;
    uint32_t size, site;
} blocks[MOST_BLOCKS];
size_t block_count;
double truth[FIGURES][SITES + 1];
uint64_t seed;

size_t between(size_t least, size_t most)
{
    return least + next_random(&seed) % (most - least + 1);
}

static void resize(struct block *block, uint32_t site, size_t size)
{
    PROFALLOC_SCOPED_TAG(tags[site]);
    block->address = size != 0 ? realloc(block->address, size) : (free(block->address), NULL);
    truth[LIVE][block->site] -= block->size;
    truth[LIVE][site] += (double)size;
    truth[LIVE][TOTAL] += (double)size - block->size;
    *block = (struct block){ block->address, (uint32_t)size, site };
    if (truth[LIVE][TOTAL] > truth[PEAK][TOTAL])
        memcpy(truth[PEAK], truth[LIVE], sizeof *truth);
}

void fill(uint32_t site, size_t bytes, size_t smallest, size_t largest)
{
    for (size_t done = 0; done < bytes; done += blocks[block_count++].size)
        resize(&blocks[block_count], site, between(smallest, largest));
}

void free_from(size_t first)
{
    for (; block_count > first; block_count--)
        resize(&blocks[block_count - 1], 0, 0);
}

void mixed_sizes(void)
{
    for (uint32_t site = 0; site < SITES; site++)
        fill(site, between(MIB / 2, 12 * MIB), 1, (size_t)256 << between(1, 10));
}

void tiny_sizes(void)
{
    fill(0, between(MIB / 4, MIB), 2, 10);
    fill(1, between(MIB, 3 * MIB), 32, 32);
    fill(2, between(MIB / 4, MIB), 1, 48);
    fill(3, between(MIB / 16, MIB / 2), 17, 17);
}

void one_size_for_all(void)
{
    size_t size = between(200, 3000);
    for (uint32_t site = 0; site < SITES; site++)
        fill(site, between(MIB / 8, 16 * MIB >> site), size, size);
}

void large_and_small(void)
{
    fill(0, 30 * MIB, 300 * KIB, 3 * MIB);
    fill(1, between(1, 8) * MIB, 256 * KIB, 256 * KIB);
    fill(2, 100 * KIB, 16, 16);
    fill(3, between(1, 4) * MIB, 100, 100 * KIB);
}

void spike_and_churn(void)
{
    size_t first = block_count;
    fill(0, between(4, 16) * MIB, 400, 900);
    fill(3, between(1, 3) * MIB, 700, 700);
    size_t last = block_count;
    fill(1, between(2, 20) * MIB, 100, 5000);
    free_from(last);
    for (size_t i = first; i < last; i += 2) {
        resize(&blocks[i], 0, 0);
        resize(&blocks[i], 2, between(400, 900));
    }
}

void reallocs(void)
{
    size_t first = block_count;
    fill(0, 400 * KIB, 50, 150);
    for (uint32_t site = 1; site < SITES; site++) {
        for (size_t i = first; i < block_count; i += site)
            resize(&blocks[i], site, blocks[i].size * between(2, 5));
    }
}

/* The allocator widens the rate 64 times for such a loop, by the clock. Here that is done by hand.
 */
void scratch_buffers(void)
{
    size_t size = 64 * KIB << between(0, 4);
    fill(0, 10 * MIB, 400, 400);
    fill(3, between(0, 8) * MIB, size, size);
    profalloc_set_sample_rate((uint64_t)64 * RATE);
    for (size_t done = 0; done < 400 * MIB; done += size) {
        fill(1, 1, size, size);
        free_from(block_count - 1);
    }
    fill(1, between(1, 32) * size, size, size);
    profalloc_set_sample_rate(RATE);
}

static sem_t has_worked;

static void *work_and_sleep(void *unused)
{
    size_t first = block_count;
    for (int round = 0; round < 4; round++) {
        fill(1, 400 * KIB, 1000, 4000);
        free_from(first);
    }
    fill(2, 100 * KIB, 500, 600);
    fill(3, 50 * KIB, 500, 600);
    sem_post(&has_worked);
    pause();
    return unused;
}

void sleeping_pool(void)
{
    sem_init(&has_worked, 0, 0);
    fill(0, 4 * MIB, 500, 500);
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work_and_sleep, NULL) == 0)
            sem_wait(&has_worked);
    }
}

void with_fork(void)
{
    int status;
    mixed_sizes();
    if (fork() != 0)
        _exit(wait(&status) < 0 || status != 0);
}

/* In place of a scan: the samples, by address. */
static struct found {
    uint64_t address;
    struct sample sample;
} samples[MOST_SAMPLES];
static size_t sample_count;

static void note_slab(const struct census_slab *slab, void *unused)
{
    for (size_t i = 0; (i = bitmap_find(slab->sampled, i, slab->capacity, true)) < slab->capacity;
         i++)
        samples[sample_count++] =
            (struct found){ slab->start + i * slab->chunk_size, slab->samples[i] };
}

static void note_range(struct address_range range, void *unused)
{
}

static int compare_addresses(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

const struct profalloc_snapshot *snapshot_with_leaks(void)
{
    struct own_work guard = pfa_report_begin();
    const struct census_observer observer = { .slab = note_slab, .own_range = note_range };
    const struct profalloc_snapshot *snapshot =
        pfa_own_snapshot_with(&(struct snapshot_wishes){ .observer = &observer });
    qsort(samples, sample_count, sizeof *samples, compare_addresses);
    for (size_t i = 0; i < block_count; i++) {
        struct profalloc_chunk chunk;
        if (blocks[i].site != SITES - 1 ||
            !profalloc_describe(blocks[i].address, &chunk, sizeof chunk))
            continue;
        const struct found *found =
            bsearch(&blocks[i].address, samples, sample_count, sizeof *samples, compare_addresses);
        pfa_snapshot_add_leak(snapshot, chunk.usable_size, found ? &found->sample : NULL,
                              i % 4 != 0);
    }
    pfa_snapshot_finish_leaks(snapshot);
    pfa_report_end(guard);
    return snapshot;
}
