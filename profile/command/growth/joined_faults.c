/* Sums what the guards of several processes found. Workers that share a bug give one fault. */
#include "profile/command/growth/merge.h"

#include <string.h>

static uint64_t fault_key(const struct fault *fault)
{
    uint64_t key = mix_key(text_key(fault->kind), text_key(fault->access));
    for (size_t i = 0; i < BLOCK_EVENTS; i++)
        key = mix_key(key, fault->events[i] ? stack_key(fault->events[i]->stack) : 0);
    return key;
}

static const struct block_event *move_event(struct catalog *catalog,
                                            const struct block_event *event)
{
    if (!event)
        return NULL;
    struct block_event *copy = NEW(catalog->arena, struct block_event, 1);
    *copy = *event;
    copy->stack = catalog_stack(catalog, event->stack);
    copy->thread_created_at = catalog_stack(catalog, event->thread_created_at);
    return copy;
}

void join_guards(struct merge *merge, const struct profalloc_guards *guards)
{
    struct catalog *catalog = &merge->catalog;
    struct profalloc_guards *sum = &merge->guards;
    if (!sum->mode || strcmp(guards->mode, "all") != 0)
        sum->mode = guards->mode;
    sum->limit = GREATER(sum->limit, guards->limit);
    sum->guarded += guards->guarded;
    sum->unguarded += guards->unguarded;
    sum->unrecorded += guards->unrecorded;
    for (size_t i = 0; i < guards->fault_count; i++) {
        const struct fault *fault = guards->faults[i];
        struct fault *row = record_for(catalog->arena, &merge->faults.by_key, &merge->faults.rows,
                                       fault_key(fault), sizeof *row);
        if (row->kind) {
            row->count += fault->count;
            continue;
        }
        *row = *fault;
        for (size_t j = 0; j < BLOCK_EVENTS; j++)
            row->events[j] = move_event(catalog, fault->events[j]);
    }
    PUBLISH_LIST(sum, faults, fault_count, merge->faults.rows);
}
