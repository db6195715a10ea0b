/* Writes and wipes the keys of whole pages. */
#include "alloc/slab/keys.h"

#include "alloc/base/kernel.h"

/* A slab that ends has mostly left the caches. */
enum { CHUNKS_PREFETCHED = 32 };
enum { PAGES_PER_UNIT = UNIT_SIZE / SMALLEST_PAGE, GRANULES_PER_PAGE = 32 / PAGES_PER_UNIT };

struct quiet_word pfa_first_key;

void pfa_keys_choose(void)
{
    if (LOAD(pfa_first_key.value) != 0)
        return;
    uint64_t unset = 0, random = hash_word(hash_word(pfa_os_time()) ^ (uintptr_t)&unset);
    /* Neither the word nor its low 48 bits can be an address, which a scan for leaks would follow.
     */
    uint64_t key = (random | (uint64_t)1 << 63 | (uint64_t)1 << 47) & ~((uint64_t)3 << 45);
    atomic_compare_exchange_strong(&pfa_first_key.value, &unset, key);
}

SLOW_PATH _Noreturn void pfa_keys_refuse(const void *chunk)
{
    pfa_profiler_report_misuse("free", chunk, MISUSE_KEY_LOST);
}

static void divert_pages(const struct slab *slab, uint64_t pages, bool is_diverted)
{
    for (const char *unit = LOAD(slab->start); pages; pages >>= PAGES_PER_UNIT, unit += UNIT_SIZE) {
        uint32_t granules = 0;
        for (unsigned page = 0; page < PAGES_PER_UNIT; page++)
            granules |= (uint32_t)(pages >> page & 1) * ((1U << GRANULES_PER_PAGE) - 1)
                        << page * GRANULES_PER_PAGE;
        if (granules != 0)
            set_diverted(unit, granules, is_diverted);
    }
}

struct chunk_range {
    char *first, *end;
};

/* The chunks, from `least` on, that start in the lowest run of `pages`, which it takes out. */
static struct chunk_range next_run(const struct slab *slab, uint64_t *pages, size_t least)
{
    size_t from = lowest_bit(*pages), to = bitmap_find(pages, from, WORD_BITS, false);
    *pages &= ~bitmap_span(from, to);
    size_t first = GREATER(chunks_below(slab, from * SMALLEST_PAGE), least);
    size_t end = LESSER(chunks_below(slab, to * SMALLEST_PAGE), slab_class(slab)->capacity);
    char *start = LOAD(slab->start);
    return (struct chunk_range){ start + first * slab_chunk_size(slab),
                                 start + end * slab_chunk_size(slab) };
}

void pfa_keys_fill(struct slab *slab, uint64_t pages, size_t first)
{
    uint64_t key = key_of(LOAD(slab->size_class));
    size_t size = slab_chunk_size(slab);
    for (uint64_t left = pages; left;) {
        struct chunk_range run = next_run(slab, &left, first);
        for (char *chunk = run.first; chunk < run.end; chunk += size)
            write_key(chunk, key);
        /* The rack's unlock waits for these stores, so the next ones had better not miss. */
        for (ptrdiff_t at = 0; at < run.end - run.first; at += (ptrdiff_t)GREATER(size, CACHE_LINE))
            prefetch_to_write(run.end + at);
    }
    slab->blank_pages &= ~pages;
    slab->gone_pages &= ~pages;
    divert_pages(slab, pages, false);
}

void pfa_keys_make_blank(struct slab *slab, uint64_t pages)
{
    slab->blank_pages |= pages;
    divert_pages(slab, pages, true);
}

void pfa_keys_wipe(const struct slab *slab, uint64_t pages)
{
    uint64_t key = key_of(LOAD(slab->size_class));
    size_t size = slab_chunk_size(slab);
    while (pages) {
        struct chunk_range run = next_run(slab, &pages, 0);
        for (char *chunk = run.first; chunk < run.end; chunk += size) {
            prefetch_to_write(chunk + CHUNKS_PREFETCHED * size);
            take_key(chunk, key);
        }
    }
}
