/* Sizes a tlab's stack by its use. */
#include "alloc/heap/room.h"

#include "alloc/heap/registry.h"
#include "alloc/pages/purge.h"

/* A class's room in one thread. A crowd shares the first figure, and gets more only by missing far
 * more often. */
#define ROOM_OF_ALL_THREADS (2 * MIB)
#define MOST_ROOM (64 * KIB)
/* What one thread's tlabs of large classes may hold together: one of the largest, and a little. */
#define MOST_LARGE_ROOM (LARGEST_CLASS_SIZE + 320 * KIB)
/* With a bump region of as many chunks, a tlab can hold twice its room. */
#define LEAST_SHARE (4 * KIB)
/* How far each kind of room may take the reserve, so that those that need the least get it longest.
 * Only a tlab that misses very often gets the least share beyond the last figure. */
#define RESERVE_FOR_LARGE (12 * MIB)
#define RESERVE_FOR_DEEP (28 * MIB)
#define RESERVE_FOR_LEAST (36 * MIB)

enum {
    /* Room grows after this many misses in this many milliseconds. The window spans several
     * requests of a pool's thread, which sleeps or waits for a processor between them. */
    MISSES_TO_GROW = 16,
    MISS_WINDOW = 128,
    MISSES_TO_OUTGROW_SHARE = UINT8_MAX,
    FIRST_CAPACITY = 8,
    FEW_CHUNKS = 4,
    NARROW_CAPACITY = 32,
    SHALLOW_CAPACITY = 9 * SLOTS_PER_LINE - STACK_FLOOR,
};

#define STACK_POOL(capacity)                                                                   \
    {                                                                                          \
        .record_size = (STACK_FLOOR + (capacity)) * sizeof(stack_slot), .returns_memory = true \
    }
static struct pool shallow_stacks = STACK_POOL(SHALLOW_CAPACITY);
RANK_LOCK(shallow_stacks.lock, RANK_POOL);
static struct pool deep_stacks = STACK_POOL(MOST_RECENT);
RANK_LOCK(deep_stacks.lock, RANK_POOL);

/* The floor of a stack of no slots, which is thus as full as it is empty. */
static const stack_slot no_stack[STACK_FLOOR + 1];
stack_slot *const pfa_no_room = (stack_slot *)no_stack + STACK_FLOOR;

void pfa_room_start_without(struct tlab *tlab)
{
    STORE_RELEASE(tlab->top, pfa_no_room);
    STORE(tlab->bottom, pfa_no_room);
    tlab->ceiling = pfa_no_room;
    tlab->misses = 0;
}

static bool is_large(const struct tlab *tlab)
{
    return tlab->size_class >= SMALL_CLASSES;
}

static size_t capacity_within(const struct tlab *tlab, size_t room)
{
    /* A few chunks are worth twice the room, since with one or none every other call misses. */
    size_t few = LESSER(2 * room / tlab->chunk_size, FEW_CHUNKS);
    return LESSER(GREATER(room / tlab->chunk_size, few), MOST_RECENT);
}

static size_t reserved_for(const struct tlab *tlab, size_t capacity)
{
    size_t in_region = is_large(tlab) ? 0 : LESSER(capacity, CHUNKS_PER_WORD);
    return (capacity + in_region) * tlab->chunk_size;
}

static void lower_ceiling(struct heap *heap, struct tlab *tlab, size_t capacity)
{
    size_t freed = reserved_for(tlab, tlab_capacity(tlab)) - reserved_for(tlab, capacity);
    tlab->ceiling = LOAD(tlab->bottom) + capacity;
    heap->large_room -= is_large(tlab) ? freed : 0;
    if (freed != 0)
        pfa_reserves.tlabs -= freed; /* Last, or a forked child might do it again. */
}

/* NULL if it has no stack. */
static struct pool *pool_of(stack_slot *bottom)
{
    return LOAD(bottom[-STACK_FLOOR]);
}

static void give_stack_back(stack_slot *bottom)
{
    if (pool_of(bottom))
        pfa_pool_give(pool_of(bottom), (void *)(bottom - STACK_FLOOR));
}

/* Each chunk is under the top throughout, for a reader or a fork. */
static bool move_to_stack_from(struct pool *pool, struct tlab *tlab)
{
    stack_slot *floor = pfa_pool_take(pool), *old_bottom = LOAD(tlab->bottom);
    if (!floor)
        return false;
    STORE(floor[0], pool);
    stack_slot *bottom = floor + STACK_FLOOR;
    size_t held = tlab_recent_count(tlab), capacity = tlab_capacity(tlab);
    for (size_t i = 0; i < held; i++)
        STORE(bottom[i], LOAD(old_bottom[i]));
    STORE_RELEASE(tlab->top, bottom + held);
    STORE(tlab->bottom, bottom);
    tlab->ceiling = bottom + capacity;
    give_stack_back(old_bottom);
    return true;
}

/* Returns whether it got the room. */
static bool grow(struct heap *heap, struct tlab *tlab, size_t capacity, size_t most_reserved)
{
    if (capacity <= tlab_capacity(tlab))
        return false;
    size_t more = reserved_for(tlab, capacity) - reserved_for(tlab, tlab_capacity(tlab));
    if (!reserve_within(&pfa_reserves.tlabs, more, most_reserved))
        return false;
    struct pool *pool = pool_of(LOAD(tlab->bottom));
    struct pool *needed = capacity > SHALLOW_CAPACITY ? &deep_stacks : &shallow_stacks;
    if (pool != &deep_stacks && pool != needed && !move_to_stack_from(needed, tlab)) {
        pfa_reserves.tlabs -= more;
        return false;
    }
    heap->large_room += is_large(tlab) ? more : 0;
    tlab->ceiling = LOAD(tlab->bottom) + capacity;
    return true;
}

/* In a burst of frees a deep stack only keeps chunks from their slabs, where they would come back
 * into address order. While the process sheds memory, each one that stays can also pin a page. */
static size_t useful_capacity(const struct heap *heap, const struct tlab *tlab)
{
    return heap->is_shedding ? NARROW_CAPACITY : tlab->is_draining ? LONGEST_TRADE : MOST_RECENT;
}

static size_t most_capacity(const struct heap *heap, const struct tlab *tlab)
{
    if (is_large(tlab)) {
        size_t unused = (MOST_LARGE_ROOM - heap->large_room) / tlab->chunk_size;
        return LESSER(tlab_capacity(tlab) + LESSER(unused, 2), FEW_CHUNKS);
    }
    size_t share = ROOM_OF_ALL_THREADS / GREATER(LOAD(pfa_attached_heaps), 1);
    size_t room =
        tlab->misses == MISSES_TO_GROW ? LESSER(GREATER(share, LEAST_SHARE), MOST_ROOM) : MOST_ROOM;
    return LESSER(capacity_within(tlab, room), useful_capacity(heap, tlab));
}

static SLOW_PATH void consider_growing(struct heap *heap, struct tlab *tlab)
{
    uint32_t now = coarse_milliseconds();
    size_t wanted =
        LESSER(GREATER(tlab_capacity(tlab) * 4, FIRST_CAPACITY), most_capacity(heap, tlab));
    bool is_very_fast = tlab->misses == MISSES_TO_OUTGROW_SHARE;
    if (now - tlab->first_miss_time < MISS_WINDOW &&
        !grow(heap, tlab, wanted, is_large(tlab) ? RESERVE_FOR_LARGE : RESERVE_FOR_DEEP) &&
        !grow(heap, tlab, LESSER(wanted, capacity_within(tlab, LEAST_SHARE)),
              is_very_fast ? SIZE_MAX : RESERVE_FOR_LEAST) &&
        !is_very_fast)
        return;
    tlab->misses = 0;
    tlab->first_miss_time = now;
}

void pfa_room_note_miss(struct heap *heap, struct tlab *tlab)
{
    if (++tlab->misses == MISSES_TO_GROW || tlab->misses == MISSES_TO_OUTGROW_SHARE)
        consider_growing(heap, tlab);
}

void pfa_room_narrow(struct heap *heap, struct tlab *tlab)
{
    if (tlab_capacity(tlab) > useful_capacity(heap, tlab))
        lower_ceiling(heap, tlab, GREATER(tlab_recent_count(tlab), useful_capacity(heap, tlab)));
}

void pfa_room_give_up(struct heap *heap, struct tlab *tlab)
{
    stack_slot *bottom = LOAD(tlab->bottom);
    /* A fork may have stopped the tlab's thread between two stacks. Its reserve is then lost. */
    if (tlab_capacity(tlab) <= MOST_RECENT)
        lower_ceiling(heap, tlab, 0);
    pfa_room_start_without(tlab);
    give_stack_back(bottom);
}
