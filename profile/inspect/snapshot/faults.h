/* What the guards have found, as the formats show it. Kinds are words and not numbers, so that a
 * profile of a later release can be shown as it is. */
#pragma once

#include "profalloc.h"

#include <stdbool.h>

/* The access, the free or the allocation of a block. */
struct block_event {
    double time;
    uint64_t thread_number, parent_number; /* or PROFALLOC_THREAD_UNKNOWN */
    const char *thread_name;
    const struct profalloc_stack *stack;
    const struct profalloc_stack *thread_created_at; /* NULL if unknown */
};

/* A word that a scan found to point into a freed block. */
struct dangling_pointer {
    /* Where it is: in a root, whose kinds are those of a holder; or in a "chunk". */
    const char *kind;
    const char *name;       /* the root's; or the chunk's type or site, and NULL if none is known */
    uint64_t offset;        /* in the variable or the chunk */
    uint64_t address, size; /* of a chunk */
    const char *field;      /* of a chunk, such as "Route::session"; NULL if it is not known */
    const char *root;       /* one that reaches the chunk; NULL if it has leaked */
};

enum { ACCESSED, FREED, ALLOCATED, BLOCK_EVENTS };

/* The first occurrence of one distinct fault. */
struct fault {
    /* "heap-use-after-free", "heap-buffer-overflow", "heap-buffer-underflow", "double-free",
     * "bad-free" or "wild-access". */
    const char *kind;
    /* "read", "write", "access" (either of those), "free"; or, for a write that changed the block's
     * padding and was found later, "write before free" or "write before exit". */
    const char *access;
    int64_t process_id;
    uint64_t count; /* of occurrences */
    uint64_t address;
    uint64_t block, block_size; /* as requested; both 0 if no block is near */
    /* Each is NULL if there was none. The first, after a "write before free", is that free. */
    const struct block_event *events[BLOCK_EVENTS];

    /* A scan looked for pointers to the freed block, found so many, and lists the first few. */
    bool was_scanned;
    uint64_t pointers_found;
    const struct dangling_pointer *const *pointers;
    size_t pointer_count;
};

struct profalloc_guards {
    const char *mode; /* "on" or "all" */
    uint64_t limit;   /* on the guarded chunks that are live at one time */
    /* Allocations so far: those that were guarded, and those that "all" had no room for. */
    uint64_t guarded, unguarded;
    uint64_t unrecorded;               /* occurrences of faults that found the table full */
    const struct fault *const *faults; /* earliest first */
    size_t fault_count;
};

/* These two take NULL. */
static inline size_t count_faults(const struct profalloc_guards *guards)
{
    return guards ? guards->fault_count : 0;
}

static inline void
visit_fault_stacks(const struct profalloc_guards *guards,
                   void (*visit)(const struct profalloc_stack *stack, void *context), void *context)
{
    for (size_t i = 0; i < count_faults(guards) * BLOCK_EVENTS; i++) {
        const struct block_event *event =
            guards->faults[i / BLOCK_EVENTS]->events[i % BLOCK_EVENTS];
        if (event)
            visit(event->stack, context);
        if (event && event->thread_created_at)
            visit(event->thread_created_at, context);
    }
}

struct arena;
struct fault_record;

/* Asks for the stack with that id to be named and put there. */
typedef void stack_request(uint32_t id, const struct profalloc_stack **stack, void *context);

/* The record need not make sense. `origin` is the start of its clock. NULL for want of memory. */
struct fault *pfa_fault_of_record(struct arena *arena, const struct fault_record *record,
                                  uint64_t origin, stack_request *request, void *context);
