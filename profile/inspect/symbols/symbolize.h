/* Turns stack ids into the public stacks, frames and modules, with names, files and lines. */
#pragma once

#include "profile/inspect/symbols/cache.h"
#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/target/target.h"
#include "profile/record/unwind/stack_depot.h"

struct symbolized {
    const struct profalloc_stack *const *stacks; /* one for each id, in the order given */
    const struct profalloc_frame *const *frames;
    size_t frame_count;
    const struct profalloc_module *const *modules;
    size_t module_count;
};

/* How a snapshot gets its names. Zeroed, it gives lines and remembers nothing. */
struct symbol_source {
    enum symbol_detail detail;
    struct symbol_cache *cache; /* or NULL */
};

/* Names copies of a target's stacks, which may repeat. `source` may be NULL. Holds no lock, so any
 * number of threads may call it and any may fork meanwhile. The caller has paused sampling and
 * cancellation. Fails only for want of memory. */
bool pfa_symbolize_target(struct arena *arena, struct target *target,
                          const struct symbol_source *source, const struct stack *const *stacks,
                          size_t count, struct symbolized *result);

/* The same for stacks in the calling process's depot. */
bool pfa_symbolize(struct arena *arena, const uint32_t *stack_ids, size_t count,
                   enum symbol_detail detail, struct symbolized *result);

/* A copy from the depot, whose id is 0 if there is no such stack. NULL for want of memory. */
struct stack *pfa_stack_in_arena(struct arena *arena, uint32_t id);
