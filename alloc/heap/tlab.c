/* Renews a tlab's grants, and trades its chunks with the racks. */
#include "alloc/heap/tlab.h"

#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/room.h"

#include <string.h>

static void forget_gap(struct tlab *tlab)
{
    tlab->grants = 0;
    tlab->countdown.is_drawn = false;
}

void pfa_tlab_open(struct tlab *tlab, unsigned size_class)
{
    pfa_room_start_without(tlab);
    tlab->size_class = (uint8_t)size_class;
    tlab->chunk_size = (uint32_t)chunk_size_of(size_class);
    tlab->most_grants =
        (uint16_t)LESSER(GREATER(GRANTED_BYTES / tlab->chunk_size, FEW_GRANTS), MOST_GRANTS);
    tlab->key = key_of(size_class);
    /* A large chunk starts only at an offset of 0. */
    tlab->multiplier = tlab->product_limit = 1;
    if (size_class < SMALL_CLASSES) {
        const struct size_class *class = &pfa_size_classes[size_class];
        tlab->multiplier = class->multiplier;
        tlab->product_limit = class->multiplier * class->chunk_size * class->capacity;
    }
    forget_gap(tlab);
    tlab->watch = (struct scratch_watch){ 0 };
    tlab->is_recording = tlab->is_draining = tlab->was_used = false;
}

bool pfa_tlab_holds(const struct tlab *tlab, const void *chunk)
{
    const stack_slot *slot = LOAD(tlab->top) - 1;
    while (LOAD(*slot) && LOAD(*slot) != chunk)
        slot--;
    return LOAD(*slot) || tlab_region_has(tlab, chunk);
}

static void revoke_grants(struct tlab *tlab)
{
    tlab->countdown.bytes_until_sample += (uint64_t)tlab->grants * tlab->chunk_size;
    tlab->grants = 0;
}

bool pfa_tlab_debit(struct heap *heap, struct tlab *tlab)
{
    struct countdown *countdown = &tlab->countdown;
    size_t size = tlab->chunk_size, count = GREATER(LESSER(heap->pace, tlab->most_grants), 1);
    revoke_grants(tlab);
    count_use_of_tlab(heap, tlab);
    if (!countdown->is_drawn)
        pfa_profiler_draw_gap(countdown, tlab->watch.doublings);
    tlab->was_used = true;
    tlab->is_draining = false;
    if (countdown->bytes_until_sample < size) {
        countdown->is_drawn = false;
        tlab->is_recording |= countdown->rate == 1 && tlab->size_class < SMALL_CLASSES;
        return true;
    }
    /* The fast path must not hand out marked chunks. */
    if (UNLIKELY(tlab->is_recording)) {
        pfa_tlab_empty(heap, tlab);
        tlab->is_recording = false;
    }
    if (count * size > countdown->bytes_until_sample)
        count = (uint32_t)countdown->bytes_until_sample / (uint32_t)size;
    countdown->bytes_until_sample -= count * size;
    tlab->grants = (int32_t)count - 1;
    heap->ticks_until_upkeep -= tlab->grants / FEW_GRANTS;
    return false;
}

static void give_back(struct heap *heap, struct tlab *tlab, void **chunks, size_t count)
{
    if (tlab->size_class < SMALL_CLASSES) {
        pfa_rack_return(chunks, count);
    } else {
        for (size_t i = 0; i < count; i++)
            pfa_large_return(heap->rack, take_key(chunks[i], tlab->key));
    }
    count_trade(heap, tlab, -(int64_t)count);
}

/* Of the newest `taken` recent chunks, returns the older `count`. All are off the stack meanwhile,
 * so that a fork or a walker never finds one twice; a scan for leaks finds them in the array. */
static void return_recent(struct heap *heap, struct tlab *tlab, size_t taken, size_t count)
{
    void *chunks[LONGEST_TRADE];
    stack_slot *top = LOAD(tlab->top) - taken;
    memcpy(chunks, (const void *)top, taken * sizeof *chunks);
    KEEP_IN_SIGHT(chunks);
    STORE_RELEASE(tlab->top, top);
    for (size_t kept = count; kept < taken; kept++)
        STORE(*top++, chunks[kept]);
    STORE_RELEASE(tlab->top, top);
    give_back(heap, tlab, chunks, count);
}

static void return_region(struct heap *heap, struct tlab *tlab)
{
    void *chunks[CHUNKS_PER_WORD];
    size_t count = 0;
    /* A fork may have stopped the tlab's thread between the two ends. */
    if (LOAD(tlab->sequence) % 2 == 0) {
        for (char *chunk = LOAD(tlab->next); chunk != LOAD(tlab->end); chunk += tlab->chunk_size)
            chunks[count++] = chunk;
    }
    tlab_set_region(tlab, NULL, NULL);
    give_back(heap, tlab, chunks, count);
}

bool pfa_tlab_return_some(struct heap *heap, struct tlab *tlab)
{
    /* It goes by the NULL, since a fork may have stopped the tlab's thread between two stacks. */
    size_t count = 0;
    for (stack_slot *top = LOAD(tlab->top); count < LONGEST_TRADE && LOAD(top[-1]); top--)
        count++;
    if (count != 0)
        return_recent(heap, tlab, count, count);
    else if (LOAD(tlab->next) != LOAD(tlab->end))
        return_region(heap, tlab);
    else
        return false;
    return true;
}

void pfa_tlab_empty(struct heap *heap, struct tlab *tlab)
{
    while (pfa_tlab_return_some(heap, tlab))
        continue;
    count_trade(heap, tlab, 0);
}

void pfa_tlab_close(struct heap *heap, struct tlab *tlab)
{
    pfa_tlab_empty(heap, tlab);
    pfa_room_give_up(heap, tlab);
    count_trade(heap, tlab, 0);
}

void pfa_tlab_note_miss(struct heap *heap, struct tlab *tlab)
{
    if (tlab->watch.doublings != 0 && pfa_scratch_note_miss(&tlab->watch, coarse_milliseconds()))
        forget_gap(tlab);
    tlab->was_used = true;
    if (tlab_capacity(tlab) != MOST_RECENT)
        pfa_room_note_miss(heap, tlab);
}

struct obtained pfa_tlab_refill(struct heap *heap, struct tlab *tlab)
{
    tlab->is_draining = false;
    pfa_tlab_note_miss(heap, tlab);
    size_t capacity = tlab_capacity(tlab);
    struct draw draw;
    draw.size_class = tlab->size_class;
    draw.tlab = tlab;
    draw.marks = tlab->is_recording;
    draw.longest_run = LESSER(GREATER(capacity, 1), CHUNKS_PER_WORD);
    /* The rest of the stack is for the frees to come. */
    draw.most_scattered = LESSER(GREATER(capacity * 3 / 4, 1), COUNT_OF(draw.scattered));
    size_t count = pfa_rack_draw(heap->rack, &draw);
    if (count == 0)
        return (struct obtained){ 0 };
    if (!draw.run) {
        stack_slot *top = LOAD(tlab->top);
        for (size_t i = count - 1; i > 0; i--)
            STORE(*top++, draw.scattered[i]);
        STORE_RELEASE(tlab->top, top);
    }
    void *chunk = draw.run ? draw.run : draw.scattered[0];
    count_trade(heap, tlab, (int64_t)count);
    return (struct obtained){ draw.is_blank ? chunk : take_key(chunk, tlab->key), draw.is_zero };
}

size_t pfa_tlab_overflow(struct heap *heap, struct tlab *tlab, void *chunk)
{
    pfa_tlab_note_miss(heap, tlab);
    if (tlab_capacity(tlab) == 0) {
        write_key(chunk, tlab->key);
        give_back(heap, tlab, &chunk, 1);
        return tlab->chunk_size;
    }
    /* The newer half stays for the mallocs to come, unless none came last time. */
    bool overflows = tlab_is_full(tlab);
    size_t taken = overflows ? LESSER(tlab_capacity(tlab), LONGEST_TRADE) : 0;
    size_t count = tlab->is_draining ? taken : (taken + 1) / 2;
    if (overflows)
        return_recent(heap, tlab, taken, count);
    tlab_push(tlab, LOAD(tlab->top), chunk);
    pfa_room_narrow(heap, tlab);
    tlab->is_draining |= overflows;
    return count * tlab->chunk_size;
}

void pfa_tlab_revoke_all(struct heap *heap)
{
    for (size_t i = 0; i < CLASSES; i++)
        revoke_grants(&heap->tlabs[i]);
}

void pfa_tlab_reset_all(struct heap *heap)
{
    for (size_t i = 0; i < CLASSES; i++)
        forget_gap(&heap->tlabs[i]);
    heap->countdown.is_drawn = false;
}
