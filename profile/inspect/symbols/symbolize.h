/* Turns stack ids into the public stacks, frames and modules, with names, files and lines. */
#pragma once

#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/symbols/place.h"
#include "profile/inspect/target/target.h"
#include "profile/record/unwind/modules.h"
#include "profile/record/unwind/stack_depot.h"

/* ---- cache.c ----
 * Remembers what was found at places, so that a reader who asks again starts no tool. */

/* It is emptied before a report once it holds more than this. */
#define SYMBOL_CACHE_LIMIT (32 * MIB)

/* Starts zeroed. Used by one thread at a time, at one level of detail. No result points into it. */
struct symbol_cache {
    struct arena arena;
    struct names names;
    struct text_set modules; /* the value is a map from offsets to places */
    size_t bytes;
};

/* Leaves it empty, and fit for use. */
void pfa_symbol_cache_free(struct symbol_cache *cache);

/* The places known of this build of a module, or NULL for want of memory. */
struct map *pfa_cached_places(struct symbol_cache *cache, const struct module *module);

/* Fills in the place, with texts from `names`. False if it is not known. */
bool pfa_recall_place(const struct map *known, struct place *place, struct names *names);

void pfa_remember_place(struct symbol_cache *cache, struct map *known, const struct place *place);

/* ---- symbolize.c ---- */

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
