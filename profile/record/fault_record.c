/* Keeps the stacks of guarded chunks, and one record of each distinct fault. */
#include "profile/record/fault_record.h"

#include "alloc/base/metadata.h"
#include "profalloc.h"
#include "profile/record/root.h"
#include "profile/record/sampler.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/support/options.h"

#include <string.h>

enum {
    /* Under GUARD_ON. It bounds the memory of some 10,000 stacks at 3 MiB. */
    DEEPEST_SAMPLED_STACK = 2 * FRAMES_PER_BLOCK,
    /* Faults are the same if their stacks begin alike. One frame would join all that happen in
     * memcpy, and whole stacks would make one bug fill the table. */
    TELLING_FRAMES = 3,
};

struct fault_table pfa_fault_table;

/* Under the guards' lock. The records are not static data, where a scan would take their addresses
 * for the program's pointers. */
static struct fault_record *records;
static uint64_t signatures[MOST_FAULTS];

bool pfa_faults_start(void)
{
    pfa_fault_table.records = records =
        pfa_metadata_allocate(MOST_FAULTS * sizeof *records, CACHE_LINE);
    return records != NULL;
}

void pfa_faults_after_fork_in_child(void)
{
    pfa_fault_table.count = 0;
    pfa_fault_table.unrecorded = 0;
}

static uint32_t kept_stack(uint32_t id)
{
    return pfa_stack_change_use(id, USE_NONE, USE_LIVE) ? id : LOST_STACK_ID;
}

struct guard_event pfa_profiler_note_event(const void *caller)
{
    struct guard_event event = { pfa_os_time(), PROFALLOC_THREAD_UNKNOWN, LOST_STACK_ID };
    unsigned depth = pfa_options.stack_depth;
    if (pfa_guard_status.mode == GUARD_ON)
        depth = LESSER(depth, DEEPEST_SAMPLED_STACK);
    /* A paused thread may be in the middle of a capture. */
    if (pfa_pause_depth++ == 0) {
        current_thread();
        event.stack_id = kept_stack(pfa_capture_stack(caller, depth));
    }
    pfa_pause_depth--;
    if (pfa_thread)
        event.thread_number = pfa_thread->ledger.number;
    return event;
}

void pfa_profiler_forget_event(const struct guard_event *event)
{
    pfa_stack_change_use(event->stack_id, USE_LIVE, USE_NONE);
}

static uint64_t with_frames(uint64_t hash, uint32_t stack_id)
{
    uint64_t frames[TELLING_FRAMES] = { 0 };
    if (stack_id > LOST_STACK_ID)
        pfa_stack_copy(stack_id, frames, COUNT_OF(frames));
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        hash = hash_word(hash ^ hash >> 32) + frames[i];
    return hash;
}

/* Where damaged padding was noticed says nothing of the bug. */
static uint64_t signature_of(const struct guard_fault *fault)
{
    bool is_padding = fault->access == FAULT_FOUND_AT_FREE || fault->access == FAULT_FOUND_AT_EXIT;
    uint64_t hash = with_frames(fault->kind, is_padding ? 0 : fault->accessed.stack_id);
    return with_frames(with_frames(hash, fault->freed.stack_id), fault->allocated.stack_id);
}

static int copy_if_same_thread(void *record, void *context)
{
    const struct thread_record *thread = record;
    struct fault_event *event = context;
    if (thread->state == THREAD_FREE || thread->ledger.number != event->thread_number)
        return 0;
    event->parent_number = thread->parent_number;
    event->creation_stack_id = kept_stack(thread->creation_stack_id);
    memcpy(event->thread_name, (const void *)thread->name, THREAD_NAME_SIZE - 1);
    return 1;
}

static struct fault_event lasting_copy(const struct guard_event *event)
{
    struct fault_event copy = { .time = event->time,
                                .thread_number = event->thread_number,
                                .parent_number = PROFALLOC_THREAD_UNKNOWN,
                                .stack_id = kept_stack(event->stack_id) };
    if (event->stack_id != 0)
        pfa_pool_visit(&pfa_thread_pool, copy_if_same_thread, &copy);
    return copy;
}

const struct fault_record *pfa_profiler_record_fault(const struct guard_fault *fault)
{
    uint64_t signature = signature_of(fault);
    uint32_t index = 0, count = pfa_fault_table.count;
    while (index < count && signatures[index] != signature)
        index++;
    if (index < count) {
        records[index].count++;
        return NULL;
    }
    if (count == MOST_FAULTS) {
        pfa_fault_table.unrecorded++;
        return NULL;
    }
    signatures[index] = signature;
    records[index] = (struct fault_record){ .kind = fault->kind,
                                            .access = fault->access,
                                            .address = (uintptr_t)fault->address,
                                            .block = (uintptr_t)fault->block,
                                            .block_size = fault->block_size,
                                            .accessed = lasting_copy(&fault->accessed),
                                            .freed = lasting_copy(&fault->freed),
                                            .allocated = lasting_copy(&fault->allocated),
                                            .count = 1 };
    pfa_fault_table.count = count + 1;
    return &records[index];
}
