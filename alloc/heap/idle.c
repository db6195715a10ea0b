/* A slab is away while its pages are purged: chunks may come back to it meanwhile, but none leaves.
 * So what was free at the start stays free, and no lock is held across a system call. */
#include "alloc/heap/upkeep.h"

#include "alloc/pages/purge.h"
#include "alloc/slab/keys.h"

/* Less than this part of a slab is not worth the system calls, and the huge page that they split.
 */
enum { LEAST_PART = 9 };

size_t pfa_idle_unused_bytes(void)
{
    size_t unused = 0;
    for (unsigned i = 0, count = LOAD(pfa_racks_in_use); i < count; i++)
        unused += LOAD(pfa_racks[i].slab_bytes) - LOAD(pfa_racks[i].small_out_bytes) -
                  LOAD(pfa_racks[i].stranded_bytes);
    return (ptrdiff_t)unused > 0 ? unused : 0;
}

/* The slab's part of the system's pages that hold nothing but its free chunks. */
static uint64_t free_pages(const struct slab *slab)
{
    const struct size_class *class = slab_class(slab);
    uint64_t available[WORDS_PER_SLAB] = { 0 }, pages = 0;
    for (size_t word = 0; word < class->words; word++)
        available[word] = available_in(slab, word);
    size_t page = pfa_os_page_size();
    uintptr_t start = (uintptr_t)LOAD(slab->start);
    for (size_t at = align_up(start, page) - start; at + page <= slab_bytes(slab); at += page) {
        size_t end = LESSER(chunks_below(slab, at + page), class->capacity);
        if (bitmap_find(available, LESSER(chunks_below(slab, at + 1) - 1, end), end, false) == end)
            pages |= pages_over(at, at + page);
    }
    return pages;
}

/* Returns those of the pages that are now gone. */
static uint64_t purge_pages(const struct slab *slab, uint64_t pages)
{
    uint64_t gone = 0;
    for (size_t from = 0, to; (from = bitmap_find(&pages, from, WORD_BITS, true)) < WORD_BITS;
         from = to) {
        to = bitmap_find(&pages, from, WORD_BITS, false);
        if ((bitmap_span(from, to) & ~slab->gone_pages) != 0 &&
            pfa_purge_within_span(slab->start + from * SMALLEST_PAGE, (to - from) * SMALLEST_PAGE))
            gone |= bitmap_span(from, to);
    }
    return gone;
}

/* Drops the lock meanwhile. */
static void purge_slab(struct rack *rack, struct slab *slab)
{
    uint64_t pages = free_pages(slab), keyed = pages & ~slab->blank_pages;
    if (count_bits(pages & ~slab->gone_pages) * SMALLEST_PAGE * LEAST_PART <=
        slab_resident_bytes(slab))
        return;
    pfa_keys_make_blank(slab, keyed);
    lock_release(&rack->lock);
    pfa_keys_wipe(slab, keyed);
    uint64_t gone = purge_pages(slab, pages) & ~slab->gone_pages;
    lock_acquire(&rack->lock);
    slab->gone_pages |= gone;
    add_to(&rack->slab_bytes, -(count_bits(gone) * SMALLEST_PAGE));
}

/* The first slab is the one being drawn from, and the rest are in the order of their sweeps. */
static struct slab *find_undrawn(struct slab *first, uint32_t sweeps)
{
    uint32_t now = (uint32_t)LOAD(pfa_sweep_number.value);
    if (!first || now - first->last_sweep >= sweeps)
        return first;
    return now - first->next->last_sweep >= sweeps ? first->next : NULL;
}

size_t pfa_idle_purge_one(struct rack *rack, unsigned size_class, uint32_t sweeps)
{
    struct slab *slab = find_undrawn(rack->shelves[size_class].partial, sweeps), *emptied = NULL;
    if (!slab) {
        lock_release(&rack->lock);
        return 0;
    }
    size_t unused = GREATER(slab_unused_bytes(slab), SMALLEST_PAGE);
    pfa_rack_take_away(rack, slab);
    int used = slab->used;
    if (used != 0)
        purge_slab(rack, slab);
    pfa_rack_file(rack, slab, slab->used == used ? SLAB_IDLE : SLAB_PARTIAL, &emptied);
    pfa_rack_unlock_and_destroy(rack, emptied);
    return unused;
}
