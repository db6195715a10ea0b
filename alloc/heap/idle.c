/* A slab is away while its pages are purged: chunks may come back to it meanwhile, but none leaves.
 * So what was free at the start stays free, and no lock is held across a system call. */
#include "alloc/heap/idle.h"

#include "alloc/pages/purge.h"

#define LEAST_WORTHWHILE (4 * MIB)

bool pfa_idle_purging_is_worthwhile(void)
{
    size_t unused = 0;
    for (unsigned i = 0, count = LOAD(pfa_racks_in_use); i < count; i++)
        unused += LOAD(pfa_racks[i].slab_bytes) - LOAD(pfa_racks[i].small_out_bytes);
    return (ptrdiff_t)unused > 0 && unused > GREATER(LEAST_WORTHWHILE, LOAD(pfa_kept_bytes));
}

static void purge_chunks(const struct slab *slab, const uint64_t *chunks)
{
    const struct size_class *class = slab_class(slab);
    for (size_t from = 0, to, end = class->capacity;
         (from = bitmap_find(chunks, from, end, true)) < end; from = to) {
        to = bitmap_find(chunks, from, end, false);
        size_t limit = to == end ? slab_bytes(slab) : to * class->chunk_size;
        pfa_purge_within_span(slab->segment, slab->start + from * class->chunk_size,
                              limit - from * class->chunk_size);
    }
}

/* The first slab is the one being drawn from, and the rest are in the order of their sweeps. */
static struct slab *find_undrawn(struct slab *first, uint32_t sweeps)
{
    uint32_t now = (uint32_t)LOAD(pfa_sweep_number.value);
    if (!first || now - first->last_sweep >= sweeps)
        return first;
    return now - first->next->last_sweep >= sweeps ? first->next : NULL;
}

bool pfa_idle_purge_one(struct rack *rack, unsigned size_class, uint32_t sweeps)
{
    lock_acquire(&rack->lock);
    struct slab *slab = find_undrawn(rack->shelves[size_class].partial, sweeps), *emptied = NULL;
    if (!slab) {
        lock_release(&rack->lock);
        return false;
    }
    pfa_rack_take_away(rack, slab);
    int used = slab->used;
    if (used != 0 && used <= slab_class(slab)->capacity / 2) {
        uint64_t available[WORDS_PER_SLAB] = { 0 };
        for (size_t word = 0; word < slab_class(slab)->words; word++)
            available[word] = available_in(slab, word);
        lock_release(&rack->lock);
        purge_chunks(slab, available);
        lock_acquire(&rack->lock);
    }
    pfa_rack_file(rack, slab, slab->used == used ? SLAB_IDLE : SLAB_PARTIAL, &emptied);
    pfa_rack_unlock_and_destroy(rack, emptied);
    return true;
}
