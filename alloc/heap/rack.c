/* Moves chunks out of a rack's slabs and back in, and the slabs between its lists. */
#include "alloc/heap/rack.h"

#include "alloc/base/sparse.h"
#include "alloc/heap/slab_cache.h"
#include "alloc/heap/supply.h"
#include "alloc/heap/tlab.h"

/* A shorter run is not worth a refill to itself. */
enum { SHORTEST_RUN = 16 };

SPARSE_TABLE struct rack pfa_racks[MOST_RACKS];
RANK_LOCKS(pfa_racks[0].lock, MOST_RACKS, sizeof *pfa_racks, RANK_RACK);
_Atomic unsigned pfa_racks_in_use;
struct quiet_word pfa_sweep_number;

static struct shelf *shelf_of(struct rack *rack, const struct slab *slab)
{
    return &rack->shelves[LOAD(slab->size_class)];
}

void pfa_rack_take_away(struct rack *rack, struct slab *slab)
{
    struct shelf *shelf = shelf_of(rack, slab);
    if (slab->state == SLAB_IDLE)
        add_to(&rack->stranded_bytes, -(size_t)slab->stranded_bytes);
    if (slab->state != SLAB_FULL) {
        slab_list_remove(slab->state == SLAB_IDLE ? &shelf->idle : &shelf->partial, slab);
        shelf->with_room--;
    }
    slab->state = SLAB_AWAY;
    slab->wake_at = -1;
}

static void enlist(struct rack *rack, struct slab *slab, enum slab_state state)
{
    struct shelf *shelf = shelf_of(rack, slab);
    slab->state = (uint8_t)state;
    slab->wake_at = (int16_t)(state == SLAB_IDLE ? slab->used * 7 / 8 : 0);
    slab->last_sweep = (uint32_t)LOAD(pfa_sweep_number.value);
    if (state == SLAB_IDLE) {
        slab->stranded_bytes = (uint32_t)slab_unused_bytes(slab);
        add_to(&rack->stranded_bytes, slab->stranded_bytes);
    }
    slab_list_append(state == SLAB_IDLE ? &shelf->idle : &shelf->partial, slab);
    if (++shelf->with_room > SLABS_NOT_SHARED)
        supply_note_surplus(rack, LOAD(slab->size_class));
}

void pfa_rack_file(struct rack *rack, struct slab *slab, enum slab_state state,
                   struct slab **emptied)
{
    /* The last one stays, or a class with one chunk in use would make and unmake it each time. */
    if (slab->used != 0 || (state == SLAB_PARTIAL && shelf_of(rack, slab)->with_room == 0)) {
        enlist(rack, slab, state);
        return;
    }
    add_to(&rack->slab_bytes, -slab_resident_bytes(slab));
    if (!slab_cache_put(rack, slab)) {
        slab->next = *emptied;
        *emptied = slab;
    }
}

void pfa_rack_unlock_and_destroy(struct rack *rack, struct slab *emptied)
{
    lock_release(&rack->lock);
    for (struct slab *next; emptied; emptied = next) {
        next = emptied->next;
        pfa_slab_destroy(emptied);
    }
}

/* Readies the blank pages under the chunks [from, to), with keys from the chunk `first_keyed` on.
 */
static SLOW_PATH void use_pages(struct rack *rack, struct slab *slab, size_t from, size_t to,
                                size_t first_keyed)
{
    size_t size = slab_chunk_size(slab);
    uint64_t pages = pages_over(from * size, to * size) & slab->blank_pages;
    add_to(&rack->slab_bytes, count_bits(pages & slab->gone_pages) * SMALLEST_PAGE);
    pfa_keys_fill(slab, pages, first_keyed);
}

/* Every chunk between the first and the last of them is out, or among them. */
static void claim(struct rack *rack, struct slab *slab, size_t word, uint64_t chunks, bool marks)
{
    size_t first = word * CHUNKS_PER_WORD;
    if (slab->blank_pages != 0)
        use_pages(rack, slab, first + lowest_bit(chunks), first + highest_bit(chunks) + 1, 0);
    if (LIKELY(!marks)) {
        CLEAR_BITS(slab->free[word], chunks);
        return;
    }
    for (; chunks; chunks &= chunks - 1)
        pfa_header_mark(&rack->spares, slab, first + lowest_bit(chunks));
}

/* Of a slab's available chunks of several pages, which fit one word: those before the first blank
 * one.
 */
static uint64_t before_first_blank(const struct slab *slab, uint64_t available)
{
    for (uint64_t left = available; left; left &= left - 1) {
        if (slab->blank_pages >> (lowest_bit(left) * slab_chunk_size(slab) / SMALLEST_PAGE) & 1)
            return available ^ left;
    }
    return available;
}

static size_t draw_blank(struct rack *rack, struct slab *slab, struct draw *draw)
{
    size_t index = lowest_bit(available_in(slab, 0)), size = slab_chunk_size(slab);
    draw->is_blank = true;
    draw->is_zero = (pages_over(index * size, (index + 1) * size) & ~slab->gone_pages) == 0;
    draw->run = LOAD(slab->start) + index * size;
    use_pages(rack, slab, index, index + 1, index + 1);
    claim(rack, slab, 0, chunk_bit(index), draw->marks);
    return 1;
}

/* Adds to the `count` chunks that the draw has, and returns the new count. The lowest go first,
 * which keeps a small heap within the processor's caches. */
static size_t draw_from(struct rack *rack, struct slab *slab, struct draw *draw, size_t count)
{
    size_t size = slab_chunk_size(slab), words = slab_class(slab)->words;
    for (size_t word = 0; word < words && count < draw->most_scattered; word++) {
        uint64_t available = available_in(slab, word);
        if (available == 0)
            continue;
        if (size > SMALLEST_PAGE && slab->blank_pages != 0 &&
            (available = before_first_blank(slab, available)) == 0)
            return count == 0 ? draw_blank(rack, slab, draw) : count;
        uint64_t left = available;
        char *base = LOAD(slab->start) + word * CHUNKS_PER_WORD * size;
        unsigned first = lowest_bit(available);
        uint64_t gaps = ~(available >> first);
        size_t length = LESSER(gaps ? lowest_bit(gaps) : CHUNKS_PER_WORD, draw->longest_run);
        if (count == 0 && length >= LESSER(SHORTEST_RUN, draw->longest_run)) {
            /* First, or a scan for leaks would find the run live with no pointer to it. */
            draw->run = base + first * size;
            tlab_set_region(draw->tlab, draw->run + size, draw->run + length * size);
            claim(rack, slab, word, UINT64_MAX >> (CHUNKS_PER_WORD - length) << first, draw->marks);
            return length;
        }
        for (; left && count < draw->most_scattered; left &= left - 1)
            draw->scattered[count++] = base + lowest_bit(left) * size;
        claim(rack, slab, word, available ^ left, draw->marks);
    }
    return count;
}

/* Makes sure that the shelf has a partial slab. May drop the lock for a time. */
static SLOW_PATH bool restock(struct rack *rack, unsigned size_class)
{
    struct slab *slab = rack->shelves[size_class].idle;
    if (slab)
        pfa_rack_take_away(rack, slab);
    else if (!(slab = pfa_supply_slab(rack, size_class)))
        return false;
    enlist(rack, slab, SLAB_PARTIAL);
    return true;
}

static void set_aside_as_full(struct rack *rack, struct slab *slab)
{
    pfa_rack_take_away(rack, slab);
    slab->state = SLAB_FULL;
    slab->wake_at = (int16_t)slab_class(slab)->reusable;
    if (slab_chunk_size(slab) <= LARGEST_DENSE_BLOCK) {
        shelf_of(rack, slab)->is_dense = true;
        pfa_density_note_filled(&shelf_of(rack, slab)->density, LOAD(slab->start));
    }
}

size_t pfa_rack_draw(struct rack *rack, struct draw *draw)
{
    const struct size_class *class = &pfa_size_classes[draw->size_class];
    struct shelf *shelf = &rack->shelves[draw->size_class];
    size_t count = 0;
    draw->run = NULL;
    draw->is_blank = draw->is_zero = false;
    lock_acquire(&rack->lock);
    while (!draw->run && count < draw->most_scattered &&
           (shelf->partial || (count == 0 && restock(rack, draw->size_class)))) {
        struct slab *slab = shelf->partial;
        ASSUME(slab != NULL);
        size_t before = count;
        count = draw_from(rack, slab, draw, count);
        if (count == before)
            break;
        slab->used = (int16_t)(slab->used + (int)(count - before));
        slab->last_sweep = (uint32_t)LOAD(pfa_sweep_number.value);
        if (slab->used == class->capacity)
            set_aside_as_full(rack, slab);
    }
    add_to(&rack->small_out_bytes, count * class->chunk_size);
    lock_release(&rack->lock);
    return count;
}

static _Noreturn void refuse(const void *chunk)
{
    pfa_profiler_report_misuse("free", chunk, MISUSE_ALREADY_FREE);
}

/* For chunks whose free bits were set already, which is right only if they are marked. */
static SLOW_PATH void unmark_all(struct rack *rack, struct slab *slab, size_t word, uint64_t chunks)
{
    for (; chunks; chunks &= chunks - 1) {
        size_t index = word * CHUNKS_PER_WORD + lowest_bit(chunks);
        if (!(LOAD(slab->sampled[word]) & chunk_bit(index)))
            refuse(LOAD(slab->start) + index * slab_chunk_size(slab));
        pfa_header_unmark_as_free(&rack->spares, slab, index);
    }
}

/* A structure is often freed in the order in which it was made, or in reverse. Returns how many of
 * the chunks form such a run within the first one's word, and adds their bits to its own. */
FAST_PATH size_t measure_run(void *const *chunks, size_t count, size_t size, size_t bit,
                             uint64_t *mask)
{
    uintptr_t last = (uintptr_t)chunks[0], step = (uintptr_t)chunks[1] - last;
    if (step != size && step != -size)
        return 1;
    size_t length = 1, longest = LESSER(count, step == size ? CHUNKS_PER_WORD - bit : bit + 1);
    while (length < longest && (uintptr_t)chunks[length] == (last += step))
        length++;
    *mask = UINT64_MAX >> (CHUNKS_PER_WORD - length) << (step == size ? bit : bit + 1 - length);
    return length;
}

/* Takes back the first chunk, and those after it that are in the same word. Returns how many. */
FAST_PATH size_t return_neighbours(struct rack *rack, struct slab *slab, void *const *chunks,
                                   size_t count)
{
    uint64_t reciprocal = LOAD(slab->reciprocal);
    size_t index = position_in(slab, chunks[0]).index, word = index / CHUNKS_PER_WORD;
    size_t size = slab_chunk_size(slab), first = word * CHUNKS_PER_WORD, taken = 1;
    size_t reach = LESSER(slab_class(slab)->capacity - first, CHUNKS_PER_WORD) * size;
    uintptr_t base = (uintptr_t)LOAD(slab->start) + first * size;
    uint64_t mask = chunk_bit(index), twice = 0;
    if (count >= SHORTEST_RUN)
        taken = measure_run(chunks, LESSER(count, slab_class(slab)->capacity - index), size,
                            index % CHUNKS_PER_WORD, &mask);
    for (size_t offset; taken < count && (offset = (uintptr_t)chunks[taken] - base) < reach;
         taken++) {
        uint64_t bit = chunk_bit((size_t)((__uint128_t)offset * reciprocal >> 64));
        twice |= mask & bit;
        mask |= bit;
    }
    if (UNLIKELY(twice))
        refuse((void *)(base + lowest_bit(twice) * size));
    uint64_t free = LOAD(slab->free[word]);
    STORE_RELEASE(slab->free[word], free | mask); /* Pairs with the walker's acquire. */
    if (UNLIKELY(free & mask))
        unmark_all(rack, slab, word, free & mask);
    slab->used = (int16_t)(slab->used - (int)taken);
    return taken;
}

FAST_PATH struct slab *slab_or_refuse(const void *chunk)
{
    struct slab *slab = slab_of(chunk);
    if (UNLIKELY(!slab || slab_is_large(slab)))
        refuse(chunk);
    return slab;
}

/* One pass for each rack that the chunks belong to. */
void pfa_rack_return(void **chunks, size_t count)
{
    while (count != 0) {
        struct slab *emptied = NULL, *slab = slab_or_refuse(chunks[0]);
        struct rack *rack = lock_rack_of(slab);
        size_t left = 0, size = slab_chunk_size(slab), number = rack_number(rack);
        for (size_t i = 0; i < count;) {
            slab = slab_or_refuse(chunks[i]);
            /* Pairs with the release by which a slab changes racks. */
            if (LOAD_ACQUIRE(slab->rack) != number) {
                chunks[left++] = chunks[i++];
                continue;
            }
            i += return_neighbours(rack, slab, chunks + i, count - i);
            if (UNLIKELY(slab->used <= slab->wake_at)) {
                pfa_rack_take_away(rack, slab);
                pfa_rack_file(rack, slab, SLAB_PARTIAL, &emptied);
            }
        }
        add_to(&rack->small_out_bytes, (left - count) * size);
        pfa_rack_unlock_and_destroy(rack, emptied);
        count = left;
    }
}
