/* Turns the guards' records into a snapshot's faults. */
#include "profile/inspect/snapshot/faults.h"

#include "profile/inspect/snapshot/draft.h"

static const char *const kinds[] = {
    [0] = "fault",
    [FAULT_USE_AFTER_FREE] = "heap-use-after-free",
    [FAULT_OVERFLOW] = "heap-buffer-overflow",
    [FAULT_UNDERFLOW] = "heap-buffer-underflow",
    [FAULT_DOUBLE_FREE] = "double-free",
    [FAULT_INVALID_FREE] = "bad-free",
    [FAULT_WILD_ACCESS] = "wild-access",
};

static const char *const accesses[] = {
    [0] = "access",
    [FAULT_READ] = "read",
    [FAULT_WRITE] = "write",
    [FAULT_READ_OR_WRITE] = "access",
    [FAULT_FREE] = "free",
    [FAULT_FOUND_AT_FREE] = "write before free",
    [FAULT_FOUND_AT_EXIT] = "write before exit",
};

static uint64_t known_thread(uint64_t number)
{
    return number <= INT64_MAX ? number : PROFALLOC_THREAD_UNKNOWN;
}

struct fault *pfa_fault_of_record(struct arena *arena, const struct fault_record *record,
                                  uint64_t origin, stack_request *request, void *context)
{
    const struct fault_event *const recorded[BLOCK_EVENTS] = { &record->accessed, &record->freed,
                                                               &record->allocated };
    struct fault *fault = ARENA_NEW(arena, struct fault, 1);
    struct block_event *events = ARENA_NEW(arena, struct block_event, BLOCK_EVENTS);
    if (!fault || !events)
        return NULL;
    *fault = (struct fault){
        .kind = kinds[record->kind < COUNT_OF(kinds) ? record->kind : 0],
        .access = accesses[record->access < COUNT_OF(accesses) ? record->access : 0],
        .count = GREATER(LOAD(record->count), 1),
        .address = record->address,
        .block = record->block,
        .block_size = record->block != 0 ? record->block_size : 0,
    };
    for (size_t i = 0; i < BLOCK_EVENTS; i++) {
        const struct fault_event *event = recorded[i];
        if (event->stack_id == 0)
            continue;
        events[i] = (struct block_event){
            .time = (double)elapsed_since(origin, event->time) / NANOSECONDS_PER_SECOND,
            .thread_number = known_thread(event->thread_number),
            .parent_number = known_thread(event->parent_number),
            .thread_name = pfa_arena_copy_text(arena, event->thread_name,
                                               strnlen(event->thread_name, THREAD_NAME_SIZE - 1)),
        };
        request(event->stack_id, &events[i].stack, context);
        if (event->creation_stack_id != 0)
            request(event->creation_stack_id, &events[i].thread_created_at, context);
        fault->events[i] = &events[i];
    }
    return arena->has_failed ? NULL : fault;
}

static void want_stack(uint32_t id, const struct profalloc_stack **stack, void *draft)
{
    pfa_draft_want_stack(draft, id, stack);
}

void pfa_draft_add_faults(struct draft *draft)
{
    const struct census *census = draft->census;
    const struct guard_status *status = &census->guards;
    struct profalloc_guards *guards =
        status->mode != GUARD_OFF ? ARENA_NEW(&draft->arena, struct profalloc_guards, 1) : NULL;
    if (!guards)
        return;
    *guards = (struct profalloc_guards){ .mode = status->mode == GUARD_ALL ? "all" : "on",
                                         .limit = status->limit,
                                         .guarded = LOAD(status->guarded),
                                         .unguarded = LOAD(status->unguarded),
                                         .unrecorded = census->unrecorded_faults };
    struct list faults = { 0 };
    for (size_t i = 0; i < census->faults.count; i++) {
        struct fault *fault = pfa_fault_of_record(&draft->arena, census->faults.items[i],
                                                  census->origin, want_stack, draft);
        if (fault && pfa_list_append(&draft->arena, &faults, fault))
            fault->process_id = draft->target->process_id;
    }
    PUBLISH_LIST(guards, faults, fault_count, faults);
    draft->snapshot.guards = guards;
}
