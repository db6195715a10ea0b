/* Makes and frees guarded chunks, and tells the profiler what each fault means. */
#include "alloc/entry/guard/guards.h"

#include "alloc/entry/guard/protection.h"
#include "alloc/entry/guard/rationing.h"
#include "alloc/entry/guard/slots.h"
#include "alloc/entry/slow_paths.h"
#include "alloc/heap/count.h"
#include "alloc/heap/large.h"

#include <errno.h>
#include <string.h>

enum {
    /* Not 0, the commonest byte to write past a string; and a word of these is no address. */
    PADDING_BYTE = 0xab,
    /* Under GUARD_ON, one chunk in this many lies at its pages' start. Underflows are rarer. */
    CHUNKS_PER_START = 5,
};

struct guard_status pfa_guard_status;

static struct lock lock;
RANK_LOCK(lock, RANK_RECORDS);
static bool watches_starts;
/* How many times a freed slot has been closed, and so could cause a new fault. */
static uint64_t closings;

bool pfa_guards_start(const struct guard_options *options)
{
    bool is_all = options->mode == GUARD_ALL;
    watches_starts = options->watches_starts;
    /* With two mappings for each chunk, this leaves the program half of them. */
    pfa_rationing_start(options,
                        is_all && pfa_pages_try_markers() ? UINT32_MAX : pfa_most_mappings() / 4);
    struct slot_limits limits = { .pool_bytes = 512 * MIB,
                                  .freed_slots = 4096,
                                  .saved_bytes = 3 * MIB };
    if (is_all)
        limits = (struct slot_limits){ 8192 * MIB + pfa_guard_status.limit * UNIT_SIZE, 65536,
                                       128 * MIB };
    if (!pfa_slots_start(limits))
        return false;
    pfa_guard_status.mode = options->mode;
    if (pfa_heap)
        pfa_guard_try_looking();
    return true;
}

static void fill_padding(const struct slot *slot)
{
    struct page_range pages = pages_of_chunk(slot);
    char *chunk = LOAD(slot->chunk), *end = chunk + LOAD(slot->size);
    memset(pages.start, PADDING_BYTE, (size_t)(chunk - pages.start));
    memset(end, PADDING_BYTE, (size_t)(pages.start + pages.size - end));
}

/* NULL if there is none. */
static const char *first_changed(const char *start, const char *end)
{
    if (start == end ||
        (*start == (char)PADDING_BYTE && memcmp(start, start + 1, (size_t)(end - start) - 1) == 0))
        return NULL;
    while (start < end - 1 && *start == (char)PADDING_BYTE)
        start++;
    return start;
}

/* NULL if there is none, or if the chunk's overflow has been reported already. */
static const char *damaged_padding(const struct slot *slot)
{
    if (slot->is_all_open)
        return NULL;
    struct page_range pages = pages_of_chunk(slot);
    const char *chunk = LOAD(slot->chunk);
    const char *after = first_changed(chunk + LOAD(slot->size), pages.start + pages.size);
    return after ? after : first_changed(pages.start, chunk);
}

static bool enter_as_slab(char *chunk, size_t usable)
{
    struct span span = { .start = (char *)align_down((uintptr_t)chunk, LARGE_LEAD) };
    struct slab *slab = pfa_slab_map_prepare(chunk, 1)
                            ? pfa_slab_create(&span, (size_t)(chunk - span.start), usable, NO_CLASS,
                                              rack_number(pfa_heap->rack))
                            : NULL;
    if (!slab)
        return false;
    pfa_huge_chunks++;
    pfa_huge_bytes += usable;
    count_change(pfa_heap, (int64_t)usable);
    KEEP_IN_SIGHT(chunk);
    CLEAR_BITS(slab->free[0], chunk_bit(0));
    return true;
}

static void end_slab(void *chunk)
{
    struct slab *slab = slab_of(chunk);
    size_t usable = slab_chunk_size(slab);
    if (is_marked_or_free(slab, 0)) {
        pfa_header_retire(slab, 0, chunk, usable, "free");
        unmark(slab, 0);
    }
    pfa_slab_forget(slab);
    pfa_huge_chunks--;
    pfa_huge_bytes -= usable;
    count_change(pfa_heap, -(int64_t)usable);
}

static struct slot *take_slot(struct site_record *site, size_t size, size_t usable,
                              size_t alignment)
{
    if (!pfa_ration_take(site, size))
        return NULL;
    /* Hashed, so that it does not fall into step with the program. */
    uint64_t lot = hash_word(LOAD(pfa_guard_status.guarded)) >> 32;
    bool is_at_start =
        watches_starts || (pfa_guard_status.mode == GUARD_ON && lot % CHUNKS_PER_START == 0);
    struct slot *slot = pfa_slot_take(size, usable, alignment, is_at_start);
    if (slot && enter_as_slab(LOAD(slot->chunk), usable)) {
        slot->site = site;
        fill_padding(slot);
        return slot;
    }
    if (slot)
        pfa_slot_retire(slot);
    pfa_ration_give_back(site, size);
    return NULL;
}

static SLOW_PATH void *guard(struct site_record *site, size_t size, size_t alignment,
                             const void *caller)
{
    uint64_t began = pfa_os_time();
    struct guard_event allocated = pfa_profiler_note_event(caller);
    lock_acquire(&lock);
    struct slot *slot = take_slot(site, size, chunk_size_for(padded(size), alignment),
                                  GREATER(alignment, MINIMUM_ALIGNMENT));
    char *chunk = slot ? LOAD(slot->chunk) : NULL;
    if (slot) {
        slot->allocated = allocated;
        pfa_guard_status.guarded++;
    } else {
        pfa_guard_status.unguarded += pfa_guard_status.mode == GUARD_ALL;
        pfa_profiler_forget_event(&allocated);
    }
    lock_release(&lock);
    pfa_ration_charge(began, size);
    return chunk;
}

void *pfa_guard_allocate(size_t size, size_t alignment, const void *caller)
{
    if (size >= LARGEST_REQUEST || alignment >= LARGEST_REQUEST || !(pfa_heap || pfa_heap_attach()))
        return NULL;
    struct site_record *site = pfa_ration_choose(size, caller);
    return site ? guard(site, size, alignment, caller) : NULL;
}

/* Under the lock. Returns the record to announce, if the fault is a new one. */
static const struct fault_record *record(struct slot *slot, enum fault_kind kind,
                                         enum fault_access access, const void *address,
                                         struct guard_event accessed)
{
    struct guard_fault fault = { kind, access, address, .accessed = accessed };
    if (slot) {
        fault.block = LOAD(slot->chunk);
        fault.block_size = LOAD(slot->size);
        fault.allocated = slot->allocated;
        fault.freed = slot->freed;
    }
    const struct fault_record *new_record = pfa_profiler_record_fault(&fault);
    if (new_record && slot)
        slot->is_kept = true;
    return new_record;
}

static const struct fault_record *record_access(struct slot *slot, enum fault_access access,
                                                const char *address, struct guard_event accessed)
{
    const char *chunk = slot ? LOAD(slot->chunk) : NULL;
    enum fault_kind kind = !chunk                            ? FAULT_WILD_ACCESS
                           : LOAD(slot->state) == SLOT_FREED ? FAULT_USE_AFTER_FREE
                           : address < chunk                 ? FAULT_UNDERFLOW
                                                             : FAULT_OVERFLOW;
    return record(slot, kind, access, address, accessed);
}

static void unlock_and_announce(const struct fault_record *new_record)
{
    lock_release(&lock);
    if (new_record)
        pfa_profiler_announce_fault(new_record);
}

/* Under the lock, which it releases. The free is then ignored. */
static void refuse_free(struct slot *slot, void *address, struct guard_event event)
{
    bool is_start = slot && LOAD(slot->chunk) == address;
    unlock_and_announce(record(slot, is_start ? FAULT_DOUBLE_FREE : FAULT_INVALID_FREE, FAULT_FREE,
                               address, event));
    pfa_profiler_forget_event(&event);
}

void pfa_guard_free(void *address, const void *caller)
{
    uint64_t began = pfa_os_time();
    struct guard_event event = pfa_profiler_note_event(caller);
    lock_acquire(&lock);
    struct slot *slot = pfa_slot_at(address);
    if (!slot || LOAD(slot->chunk) != address || LOAD(slot->state) != SLOT_LIVE) {
        refuse_free(slot, address, event);
        return;
    }
    if (may_have_advice(slot))
        pfa_pages_unprotect(pages_of_chunk(slot).start, pages_of_chunk(slot).size);
    const char *damage = damaged_padding(slot);
    const struct fault_record *new_record =
        damage ? record_access(slot, FAULT_FOUND_AT_FREE, damage, event) : NULL;
    slot->freed = event;
    STORE(slot->state, SLOT_BEING_FREED);
    unlock_and_announce(new_record);

    end_slab(address); /* The program's hook may read the chunk, and allocate. */

    lock_acquire(&lock);
    pfa_ration_give_back(slot->site, LOAD(slot->size));
    pfa_slot_retire(slot);
    closings++;
    lock_release(&lock);
    pfa_ration_charge(began, 0);
}

size_t pfa_guarded_size(const void *address)
{
    const struct slot *slot = pfa_slot_at(address);
    return slot && LOAD(slot->chunk) == address ? LOAD(slot->size) : 0;
}

size_t pfa_guarded_size_to_copy(const void *address)
{
    lock_acquire(&lock);
    size_t size = pfa_guarded_size(address);
    if (size != 0 && LOAD(pfa_slot_at(address)->state) == SLOT_FREED &&
        !pfa_slot_open_around(address))
        size = 0;
    lock_release(&lock);
    return size;
}

bool pfa_guard_is_programs_page(const void *address)
{
    const struct slot *slot = pfa_slot_at(address);
    if (!slot || LOAD(slot->state) != SLOT_LIVE || !LOAD(slot->chunk))
        return false;
    struct page_range pages = pages_of_chunk(slot);
    return (uintptr_t)address - (uintptr_t)pages.start < pages.size;
}

/* Another thread may have opened the slot since this one faulted. But a second fault at an address
 * that has stayed open is not the guard's. */
static bool is_worth_retrying(const void *address)
{
    static THREAD_LOCAL uint64_t last_retry;
    uint64_t retry = hash_word(hash_word((uintptr_t)address) + closings);
    bool is_first = retry != last_retry;
    last_retry = retry;
    return is_first;
}

/* For an access by a signal handler that has interrupted malloc. The code below it may hold any
 * lock, so the fault is not recorded. */
static bool open_without_waiting(const void *address)
{
    bool is_open = false;
    if (lock_try(&lock)) {
        const struct slot *slot = pfa_slot_at(address);
        is_open = slot &&
                  (slot->is_all_open ? is_worth_retrying(address) : pfa_slot_open_around(address));
        lock_release(&lock);
    }
    return is_open || pfa_slot_open_stray_page(address);
}

bool pfa_guard_handle_access(const void *address, enum fault_access access, const void *instruction,
                             bool may_wait)
{
    if (pfa_locks_held != 0 && !pfa_holds_every_lock)
        return open_without_waiting(address);
    may_wait |= pfa_holds_every_lock;
    if (!may_wait && !pfa_locks_look_free(RANK_SHORTCUTS, RANK_STACK_DEPOT))
        return true;
    uint64_t began = pfa_os_time();
    struct guard_event event = pfa_profiler_note_event(instruction);
    if (may_wait) {
        lock_acquire(&lock);
    } else if (!lock_try(&lock)) {
        pfa_profiler_forget_event(&event);
        return true;
    }
    struct slot *slot = pfa_slot_at(address);
    const struct fault_record *new_record = NULL;
    bool can_go_on;
    if (slot && slot->is_all_open) {
        can_go_on = is_worth_retrying(address);
    } else {
        new_record = record_access(slot, access, address, event);
        can_go_on = pfa_slot_open_around(address);
        closings++;
    }
    unlock_and_announce(new_record);
    pfa_profiler_forget_event(&event);
    pfa_ration_charge(began, 0);
    return can_go_on;
}

static bool has_readable_ends(const struct slot *slot)
{
    struct page_range pages = pages_of_chunk(slot);
    uintptr_t first = (uintptr_t)pages.start, last = first + pages.size - sizeof(uint32_t);
    return !may_have_advice(slot) ||
           (pfa_os_compare_word(first, 0) != EFAULT && pfa_os_compare_word(last, 0) != EFAULT);
}

void pfa_guard_check_at_exit(void)
{
    for (const char *next = NULL;;) {
        lock_acquire(&lock);
        struct slot *slot = pfa_slot_from(next);
        if (!slot)
            break;
        next = slot->start + slot->bytes;
        const char *damage = LOAD(slot->state) == SLOT_LIVE && has_readable_ends(slot)
                                 ? damaged_padding(slot)
                                 : NULL;
        unlock_and_announce(
            damage ? record_access(slot, FAULT_FOUND_AT_EXIT, damage, (struct guard_event){ 0 })
                   : NULL);
    }
    lock_release(&lock);
}
