/* Turns stack ids into the public stacks, frames and modules, with names, files and lines. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

struct symbolized {
    const struct profalloc_stack *const *stacks; /* one for each id, in the order given */
    const struct profalloc_frame *const *frames;
    size_t frame_count;
    const struct profalloc_module *const *modules;
    size_t module_count;
};

enum symbol_detail {
    SYMBOL_NAMES, /* in process, without the heap: safe on the way to abort */
    SYMBOL_LINES, /* also demangles, and runs addr2line for files, lines and inlined frames */
};

/* Takes no lock, so any number of threads may call it and any may fork meanwhile. The caller has
 * paused sampling and cancellation. Ids may repeat. Fails only for want of memory. */
bool pfa_symbolize(struct arena *arena, const uint32_t *stack_ids, size_t count,
                   enum symbol_detail detail, struct symbolized *result);
