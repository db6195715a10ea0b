/* Remembers what was found at places, so that a reader who asks again starts no tool. */
#pragma once

#include "profile/inspect/symbols/place.h"
#include "profile/record/unwind/modules.h"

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
