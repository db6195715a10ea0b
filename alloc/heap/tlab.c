/* Renews a tlab's grants, refills and empties it, and sizes it by its use. */
#include "alloc/heap/tlab.h"

#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/registry.h"
#include "alloc/heap/upkeep.h"

#include <string.h>

/* A class's room in one thread. A crowd shares the first figure, within the other two. */
#define ROOM_OF_ALL_THREADS (2 * MIB)
#define LEAST_SHARE (4 * KIB)
#define MOST_ROOM (64 * KIB)
/* A thread that sleeps keeps its room. So all that is beyond the least share has a budget, of the
 * first figure and the second for each rack. */
#define EXTRA_ROOM (16 * MIB)
#define EXTRA_ROOM_PER_RACK (2 * MIB)

enum {
    /* Room grows after this many misses in this many milliseconds. */
    MISSES_TO_GROW = 16,
    MISS_WINDOW = 16,
    MISSES_TO_OUTGROW_SHARE = UINT8_MAX,
    FIRST_CAPACITY = 8,
    LARGE_CAPACITY = 4,
};

struct pool pfa_stack_pool = { .record_size = sizeof(struct recent_stack),
                               .alignment = sizeof(struct recent_stack),
                               .returns_memory = true };
RANK_LOCK(pfa_stack_pool.lock, RANK_POOL);

static _Atomic ptrdiff_t extra_room;

/* Both full and empty. */
static const _Alignas(sizeof(struct recent_stack)) struct recent_stack no_stack;
#define NO_ROOM ((void *_Atomic *)no_stack.slots + STACK_SLOTS)

void pfa_tlab_open(struct tlab *tlab, unsigned size_class)
{
    STORE_RELEASE(tlab->top, NO_ROOM);
    tlab->size_class = (uint8_t)size_class;
    tlab->chunk_size = (uint32_t)chunk_size_of(size_class);
    tlab->grants = 0;
    tlab->countdown = (struct countdown){ 0 };
    tlab->misses = tlab->capacity = tlab->counted_free = 0;
    tlab->ends_at_sample = tlab->is_recording = tlab->is_draining = tlab->was_used = false;
}

static void revoke_grants(struct tlab *tlab)
{
    if (tlab->grants > 0) {
        tlab->countdown.bytes_until_sample += (uint64_t)tlab->grants * tlab->chunk_size;
        tlab->ends_at_sample = false;
    }
    tlab->grants = 0;
}

bool pfa_tlab_debit(struct heap *heap, struct tlab *tlab)
{
    struct countdown *countdown = &tlab->countdown;
    size_t size = tlab->chunk_size, count = GREATER(LESSER(heap->pace, MOST_GRANTS), 1);
    revoke_grants(tlab);
    /* A sample that is already due stands even if the rate has changed: to drop it is a bias. */
    if (!tlab->ends_at_sample && is_stale(countdown)) {
        const struct scratch_watch *watch = scratch_watch_of(heap, tlab->size_class);
        pfa_profiler_draw_gap(countdown, watch ? watch->doublings : 0);
    }
    tlab->was_used = true;
    tlab->is_draining = tlab->ends_at_sample = false;
    if (countdown->bytes_until_sample < size) {
        countdown->epoch = 0;
        tlab->is_recording |= countdown->rate == 1 && tlab->size_class < SMALL_CLASSES;
        return true;
    }
    /* The fast path must not hand out marked chunks. */
    if (UNLIKELY(tlab->is_recording)) {
        pfa_tlab_empty(heap, tlab);
        tlab->is_recording = false;
    }
    if (count * size > countdown->bytes_until_sample) {
        count = (uint32_t)countdown->bytes_until_sample / (uint32_t)size;
        tlab->ends_at_sample = true;
    }
    countdown->bytes_until_sample -= count * size;
    tlab->grants = (int32_t)count - 1;
    return false;
}

/* Moves the oldest chunks to the start of the array. The stack reads as empty meanwhile, so that a
 * fork or a walker never finds one twice; a scan for leaks finds them all in the array. */
static void take_oldest(struct tlab *tlab, void **chunks, size_t count)
{
    size_t held = tlab_recent_count(tlab);
    ASSUME(count <= held);
    void *_Atomic *bottom = LOAD(tlab->top) - held;
    memcpy(chunks, (void *)bottom, held * sizeof *chunks);
    STORE_RELEASE(tlab->top, bottom);
    for (size_t i = count; i < held; i++)
        STORE(bottom[i - count], chunks[i]);
    STORE_RELEASE(tlab->top, bottom + held - count);
}

/* After a tlab of a small class has drawn chunks from its rack, or returned some. */
static void recount(struct heap *heap, struct tlab *tlab, int64_t drawn, size_t free_now)
{
    heap->unreported += (drawn + tlab->counted_free - (int64_t)free_now) * tlab->chunk_size;
    tlab->counted_free = (uint8_t)free_now;
    count_fall(heap, 0);
}

static void give_back(struct heap *heap, struct tlab *tlab, void **chunks, size_t count)
{
    pfa_rack_return(chunks, count);
    /* A fork may have stopped the tlab's thread between the two ends of its region. */
    uint32_t in_region =
        LOAD(tlab->sequence) % 2 == 0 ? (uint32_t)(LOAD(tlab->end) - LOAD(tlab->next)) : 0;
    recount(heap, tlab, -(int64_t)count, tlab_recent_count(tlab) + in_region / tlab->chunk_size);
}

static void return_recent(struct heap *heap, struct tlab *tlab, size_t count)
{
    void *chunks[STACK_SLOTS];
    take_oldest(tlab, chunks, count);
    if (tlab->size_class < SMALL_CLASSES) {
        give_back(heap, tlab, chunks, count);
        return;
    }
    heap->recent_large_bytes -= count * tlab->chunk_size;
    for (size_t i = 0; i < count; i++)
        pfa_large_release(heap->rack, slab_of(chunks[i]));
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

void pfa_tlab_empty(struct heap *heap, struct tlab *tlab)
{
    if (LOAD(LOAD(tlab->top)[-1]))
        return_recent(heap, tlab, tlab_recent_count(tlab));
    if (LOAD(tlab->next) != LOAD(tlab->end))
        return_region(heap, tlab);
}

static struct recent_stack *stack_of(const struct tlab *tlab)
{
    return (void *)align_down((uintptr_t)LOAD(tlab->top) - 1, sizeof(struct recent_stack));
}

static size_t capacity_within(const struct tlab *tlab, size_t room)
{
    if (tlab->size_class >= SMALL_CLASSES)
        return LARGE_CAPACITY;
    /* A few chunks are worth twice the room, since with one or none every other call misses. */
    size_t few = LESSER(2 * room / tlab->chunk_size, LARGE_CAPACITY);
    return LESSER(GREATER(room / tlab->chunk_size, few), MOST_RECENT);
}

static size_t extra_room_at(const struct tlab *tlab, size_t capacity)
{
    return capacity > capacity_within(tlab, LEAST_SHARE) ? capacity * tlab->chunk_size : 0;
}

static void set_capacity(struct tlab *tlab, size_t capacity)
{
    size_t change = extra_room_at(tlab, capacity) - extra_room_at(tlab, tlab->capacity);
    if (change != 0)
        extra_room += (ptrdiff_t)change;
    tlab->capacity = (uint8_t)capacity;
}

void pfa_tlab_close(struct heap *heap, struct tlab *tlab)
{
    pfa_tlab_empty(heap, tlab);
    recount(heap, tlab, 0, 0);
    struct recent_stack *stack = stack_of(tlab);
    STORE_RELEASE(tlab->top, NO_ROOM);
    set_capacity(tlab, 0);
    if (stack != &no_stack)
        pfa_pool_give(&pfa_stack_pool, stack);
}

static void grow(struct heap *heap, struct tlab *tlab, size_t capacity)
{
    struct recent_stack *stack = stack_of(tlab);
    if (stack == &no_stack && !(stack = pfa_pool_take(&pfa_stack_pool)))
        return;
    if (LOAD(LOAD(tlab->top)[-1]))
        return_recent(heap, tlab, tlab_recent_count(tlab));
    /* A walker reads down to the first NULL, and must meet no chunk from long ago. */
    for (size_t i = 0; i < STACK_SLOTS; i++)
        STORE(stack->slots[i], NULL);
    STORE_RELEASE(tlab->top, stack->slots + STACK_SLOTS - capacity);
    set_capacity(tlab, capacity);
}

static SLOW_PATH void consider_growing(struct heap *heap, struct tlab *tlab)
{
    uint32_t now = coarse_milliseconds();
    size_t budget = EXTRA_ROOM + EXTRA_ROOM_PER_RACK * LOAD(pfa_racks_in_use);
    size_t most =
        capacity_within(tlab, LOAD(extra_room) < (ptrdiff_t)budget ? MOST_ROOM : LEAST_SHARE);
    if (tlab->misses == MISSES_TO_GROW) {
        size_t share = ROOM_OF_ALL_THREADS / GREATER(LOAD(pfa_attached_heaps), 1);
        most = LESSER(most, capacity_within(tlab, GREATER(share, LEAST_SHARE)));
    }
    bool is_fast = now - tlab->first_miss_time < MISS_WINDOW;
    if (is_fast && tlab->capacity < most)
        grow(heap, tlab, LESSER(GREATER((size_t)tlab->capacity * 4, FIRST_CAPACITY), most));
    else if (is_fast && tlab->misses == MISSES_TO_GROW)
        return;
    tlab->misses = 0;
    tlab->first_miss_time = now;
}

void pfa_tlab_note_miss(struct heap *heap, struct tlab *tlab)
{
    struct scratch_watch *watch = scratch_watch_of(heap, tlab->size_class);
    if (watch && watch->doublings != 0 && pfa_scratch_note_miss(watch, coarse_milliseconds())) {
        revoke_grants(tlab);
        tlab->countdown.epoch = 0;
    }
    tlab->was_used = true;
    if (tlab->capacity != MOST_RECENT &&
        (++tlab->misses == MISSES_TO_GROW || tlab->misses == MISSES_TO_OUTGROW_SHARE))
        consider_growing(heap, tlab);
}

void *pfa_tlab_refill(struct heap *heap, struct tlab *tlab)
{
    pfa_tlab_note_miss(heap, tlab);
    struct draw draw;
    draw.size_class = tlab->size_class;
    draw.tlab = tlab;
    draw.marks = tlab->is_recording;
    draw.longest_run = tlab->capacity == MOST_RECENT ? CHUNKS_PER_WORD : GREATER(tlab->capacity, 1);
    /* The rest of the stack is for the frees to come. */
    draw.most_scattered = GREATER(tlab->capacity * 3U / 4, 1);
    size_t count = pfa_rack_draw(heap->rack, &draw);
    recount(heap, tlab, (int64_t)count, GREATER(count, 1) - 1);
    if (draw.run)
        return draw.run;
    if (count == 0)
        return NULL;
    void *_Atomic *top = LOAD(tlab->top);
    for (size_t i = count - 1; i > 0; i--)
        STORE(*top++, draw.scattered[i]);
    STORE_RELEASE(tlab->top, top);
    return draw.scattered[0];
}

void pfa_tlab_put(struct heap *heap, struct tlab *tlab, void *chunk)
{
    if (is_full(LOAD(tlab->top))) {
        upkeep_note_overflow(heap);
        pfa_tlab_note_miss(heap, tlab);
    }
    if (tlab->capacity == 0) {
        pfa_rack_return(&chunk, 1);
        count_fall(heap, tlab->chunk_size);
        return;
    }
    if (is_full(LOAD(tlab->top))) {
        /* The newer half stays for the mallocs to come, unless none came last time. */
        return_recent(heap, tlab, tlab->is_draining ? tlab->capacity : (tlab->capacity + 1U) / 2);
        tlab->is_draining = true;
    }
    tlab_push(tlab, LOAD(tlab->top), chunk);
}

void pfa_tlab_revoke_all(struct heap *heap)
{
    for (size_t i = 0; i < CLASSES; i++)
        revoke_grants(&heap->tlabs[i]);
}

void pfa_tlab_reset_all(struct heap *heap)
{
    for (struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + CLASSES; tlab++) {
        tlab->grants = 0;
        tlab->ends_at_sample = false;
        tlab->countdown.epoch = 0;
    }
    heap->countdown.epoch = 0;
}
