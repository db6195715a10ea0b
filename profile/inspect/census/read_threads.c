/* Copies who each thread is. */
#include "profile/inspect/census/steps.h"

#include <string.h>

/* A record that is in use in both copies, under one number, was not being made meanwhile. */
static void add_thread(struct record_copy copy, void *context)
{
    struct census_history *history = &((struct census *)context)->history;
    const struct thread_record *earlier = copy.earlier, *record = copy.later;
    uint64_t number = record->ledger.number;
    if (earlier->state == THREAD_FREE || record->state == THREAD_FREE ||
        earlier->ledger.number != number || number >= PROFALLOC_THREAD_OTHERS ||
        pfa_map_get(&history->threads_by_number, number))
        return;
    struct thread_identity *thread = ARENA_NEW(&history->arena, struct thread_identity, 1);
    if (!thread)
        return;
    *thread = (struct thread_identity){ .number = number,
                                        .parent_number = record->parent_number,
                                        .creation_stack_id = record->creation_stack_id,
                                        .system_id = record->system_id,
                                        .handle = (uint64_t)record->handle,
                                        .has_ended = record->state != THREAD_RUNNING };
    memcpy(thread->name, (const void *)record->name, THREAD_NAME_SIZE - 1);
    memcpy(thread->parent_name, record->parent_name, THREAD_NAME_SIZE - 1);
    pfa_list_append(&history->arena, &history->threads, thread);
    pfa_map_put(&history->arena, &history->threads_by_number, number, thread);
}

static void show_argument(struct record_copy copy, void *context)
{
    const struct census_observer *observer = ((struct census *)context)->observer;
    const struct thread_start *start = copy.later;
    if (start->argument)
        observer->kept_pointer((uintptr_t)start->argument, observer->context);
}

bool pfa_census_show_kept_pointers(struct census *census)
{
    return !census->observer || !census->observer->kept_pointer ||
           pfa_read_records(census, census->target->root.thread_starts, FACT_THREAD_START,
                            sizeof(struct thread_start), show_argument, census);
}

bool pfa_census_read_threads(struct census *census)
{
    return pfa_read_records(census, census->target->root.threads, FACT_THREAD,
                            sizeof(struct thread_record), add_thread, census);
}
