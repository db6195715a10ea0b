/* Takes slots from the pool, and keeps the freed ones closed for as long as the limits allow. */
#include "alloc/entry/guard/slots.h"

#include "alloc/base/pool.h"
#include "alloc/entry/guard/protection.h"

#include <string.h>

enum {
    /* Larger chunks are saved apart, so that a few of them do not push out thousands of these. */
    LARGEST_SMALL_COPY = 1024,
    /* Of the freed slots that faults have opened. One instruction may need a few at once. */
    FEWEST_REOPENED = 4,
    USUAL_REOPENED = 64,
    MOST_REOPENED = 4096,
};

/* Copies of freed chunks, each written after the last. A place counts all the bytes ever written,
 * so a copy is whole as long as `end` is within `capacity` of its place. */
struct ring {
    char *bytes;
    size_t capacity;
    uint64_t end;
};

struct slot_queue {
    TAILQ_HEAD(, slot) slots;
    size_t count, bytes;
};

static struct pool slot_pool = { .record_size = sizeof(struct slot) };
RANK_LOCK(slot_pool.lock, RANK_POOL);

static struct slot_limits limits;
static size_t unit_size, unit_count, next_unit, units_ever_used;
static char *first_unit;
static struct slot *_Atomic *owners; /* of each unit */
static _Atomic bool has_stray_pages; /* that are open, and that no slot knows of */
static struct ring small_copies, large_copies;
static struct slot_queue freed = { .slots = TAILQ_HEAD_INITIALIZER(freed.slots) };
static struct slot_queue reopened = { .slots = TAILQ_HEAD_INITIALIZER(reopened.slots) };

/* The tables open the pool's mapping, where a scan does not take the copies for live data. */
bool pfa_slots_start(struct slot_limits wanted)
{
    limits = wanted;
    unit_size = GREATER(UNIT_SIZE, pfa_os_page_size());
    unit_count = limits.pool_bytes / unit_size;
    size_t table_bytes = align_up(limits.saved_bytes + unit_count * sizeof *owners, unit_size);
    size_t size = table_bytes + (unit_count + 1) * unit_size;
    char *mapping = pfa_pages_reserve(size, table_bytes);
    if (!mapping)
        return false;
    size_t quarter = limits.saved_bytes / 4;
    small_copies = (struct ring){ .bytes = mapping, .capacity = quarter };
    large_copies = (struct ring){ .bytes = mapping + quarter, .capacity = 3 * quarter };
    owners = (void *)(mapping + limits.saved_bytes);
    first_unit = (char *)align_up((uintptr_t)mapping + table_bytes, unit_size);
    pfa_guard_status.pool_start = (uintptr_t)mapping;
    pfa_guard_status.pool_size = (size_t)(first_unit - mapping) + unit_count * unit_size;
    return true;
}

/* Past the last for an address among the tables. */
static size_t unit_of(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)first_unit) / unit_size;
}

struct slot *pfa_slot_at(const void *address)
{
    /* Pairs with the release in set_owner. */
    return unit_of(address) < unit_count ? LOAD_ACQUIRE(owners[unit_of(address)]) : NULL;
}

struct slot *pfa_slot_from(const char *address)
{
    for (size_t unit = address ? unit_of(address) : 0; unit < units_ever_used; unit++) {
        if (LOAD(owners[unit]))
            return LOAD(owners[unit]);
    }
    return NULL;
}

static void set_owner(const struct slot *slot, struct slot *owner)
{
    for (size_t unit = unit_of(slot->start); unit < unit_of(slot->start + slot->bytes); unit++)
        STORE_RELEASE(owners[unit], owner);
}

/* NULL if a whole round finds no such run. */
static char *find_free_units(size_t wanted)
{
    size_t run = 0;
    for (size_t seen = 0; seen < unit_count + wanted; seen++, next_unit++) {
        if (next_unit == unit_count)
            next_unit = run = 0;
        run = LOAD(owners[next_unit]) ? 0 : run + 1;
        if (run == wanted)
            return first_unit + (++next_unit - wanted) * unit_size;
    }
    return NULL;
}

static struct slot *new_slot(char *start, size_t bytes, char *chunk, size_t size)
{
    struct slot *slot = pfa_pages_prepare(start + bytes) ? pfa_pool_take(&slot_pool) : NULL;
    if (slot) {
        *slot = (struct slot){ .start = start, .bytes = bytes, .chunk = chunk, .size = size };
        set_owner(slot, slot);
        units_ever_used = GREATER(units_ever_used, unit_of(start + bytes));
    }
    return slot;
}

static void release(struct slot *slot)
{
    set_owner(slot, NULL);
    pfa_profiler_forget_event(&slot->allocated);
    pfa_profiler_forget_event(&slot->freed);
    pfa_pool_give(&slot_pool, slot);
}

struct slot *pfa_slot_take(size_t size, size_t usable, size_t alignment, bool is_at_start)
{
    size_t page = pfa_os_page_size(), step = GREATER(alignment, page);
    size_t bytes = align_up(step + align_up(usable, page) + page, unit_size);
    if (bytes > limits.pool_bytes / 4 || pfa_pages_would_be_locked())
        return NULL;
    char *start = find_free_units(bytes / unit_size);
    if (!start || (has_stray_pages && !pfa_pages_close(start, bytes, false)))
        return NULL;
    uintptr_t chunk = align_up((uintptr_t)start + page, step);
    if (!is_at_start)
        chunk += align_down(-GREATER(size, 1) % page, alignment);
    struct slot *slot = new_slot(start, bytes, (char *)chunk, size);
    if (slot && !pfa_pages_open(pages_of_chunk(slot).start, pages_of_chunk(slot).size)) {
        release(slot);
        return NULL;
    }
    return slot;
}

static struct ring *ring_for(const struct slot *slot)
{
    return LOAD(slot->size) <= LARGEST_SMALL_COPY ? &small_copies : &large_copies;
}

static void save_bytes(struct slot *slot)
{
    struct ring *ring = ring_for(slot);
    size_t size = LOAD(slot->size), room = ring->capacity - ring->end % ring->capacity;
    if (size == 0 || size > ring->capacity)
        return;
    slot->saved_at = ring->end + (size > room ? room : 0);
    ring->end = slot->saved_at + size;
    memcpy(ring->bytes + slot->saved_at % ring->capacity, LOAD(slot->chunk), size);
}

static void close_slot(struct slot *slot)
{
    save_bytes(slot);
    /* Pages that would not close are not zeros, and so fit for no other chunk. */
    if (!pfa_pages_close(slot->start, slot->bytes, !slot->is_all_open && !may_have_advice(slot)))
        slot->is_kept = true;
    slot->is_all_open = false;
}

static void close_again(struct slot *slot)
{
    TAILQ_REMOVE(&reopened.slots, slot, reopened_queue);
    reopened.count--;
    reopened.bytes -= slot->bytes;
    close_slot(slot);
}

static void join_freed(struct slot *slot)
{
    STORE(slot->state, SLOT_FREED);
    while (freed.count >= limits.freed_slots || freed.bytes > limits.pool_bytes / 2) {
        struct slot *oldest = TAILQ_FIRST(&freed.slots);
        TAILQ_REMOVE(&freed.slots, oldest, freed_queue);
        freed.count--;
        freed.bytes -= oldest->bytes;
        if (oldest->is_all_open)
            close_again(oldest);
        if (!oldest->is_kept)
            release(oldest);
    }
    TAILQ_INSERT_TAIL(&freed.slots, slot, freed_queue);
    freed.count++;
    freed.bytes += slot->bytes;
}

void pfa_slot_retire(struct slot *slot)
{
    close_slot(slot);
    join_freed(slot);
}

/* Open slots cost memory and mappings, so each new one closes the oldest. But one that faults again
 * closes none: a program that keeps using 200 freed blocks would otherwise fault on every access.
 */
static bool are_too_many_open(const struct slot *next)
{
    if (next->was_reopened)
        return reopened.count >= MOST_REOPENED;
    return reopened.count >= USUAL_REOPENED ||
           (reopened.count >= FEWEST_REOPENED && reopened.bytes > limits.saved_bytes / 4);
}

static bool reopen(struct slot *slot)
{
    for (int closed = 0; closed < 2 && are_too_many_open(slot); closed++)
        close_again(TAILQ_FIRST(&reopened.slots));
    slot->was_reopened = true;
    const struct ring *ring = ring_for(slot);
    bool is_saved =
        LOAD(slot->size) <= ring->capacity && ring->end - slot->saved_at <= ring->capacity;
    if (!pfa_pages_open_with(slot->start, slot->bytes, LOAD(slot->chunk),
                             ring->bytes + slot->saved_at % ring->capacity,
                             is_saved ? LOAD(slot->size) : 0))
        return false;
    TAILQ_INSERT_TAIL(&reopened.slots, slot, reopened_queue);
    reopened.count++;
    reopened.bytes += slot->bytes;
    return true;
}

static bool open_beside_chunk(const struct slot *slot)
{
    struct page_range pages = pages_of_chunk(slot);
    char *end = pages.start + pages.size;
    return pfa_pages_open(slot->start, (size_t)(pages.start - slot->start)) &&
           pfa_pages_open(end, (size_t)(slot->start + slot->bytes - end));
}

bool pfa_slot_open_around(const void *address)
{
    struct slot *slot = pfa_slot_at(address);
    if (!slot && unit_of(address) < unit_count &&
        (slot = new_slot(first_unit + unit_of(address) * unit_size, unit_size, NULL, 0)))
        join_freed(slot);
    if (slot && !slot->is_all_open)
        slot->is_all_open =
            LOAD(slot->state) == SLOT_FREED ? reopen(slot) : open_beside_chunk(slot);
    return slot && slot->is_all_open;
}

bool pfa_slot_open_stray_page(const void *address)
{
    size_t page = pfa_os_page_size();
    has_stray_pages = true;
    return pfa_pages_open_with((char *)align_down((uintptr_t)address, page), page, NULL, NULL, 0);
}
