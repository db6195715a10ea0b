/* What is known of one code address while a report is being symbolized. */
#pragma once

#include "profalloc.h"
#include "profile/support/collections.h"

/* One function at a place: the real one, or one that was inlined into it. */
struct source_frame {
    const struct text_entry *symbol; /* in `symbols`, or NULL */
    const struct text_entry *file;   /* in `files`, or NULL */
    uint32_t line;
};

struct place {
    uint64_t offset, symbol_start;
    struct source_frame outer;
    const struct source_frame *inlined; /* innermost first */
    size_t inlined_count;
    const struct profalloc_frame *frames; /* the results: inlined_count + 1 of them */
};

/* The places of one module. */
struct places {
    struct place **items;
    size_t count;
};

static inline struct places places_in(const struct list *list)
{
    return (struct places){ (struct place **)list->items, list->count };
}

static inline bool has_lower_offset(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct place *)a)->offset < ((const struct place *)b)->offset;
}

static inline bool sort_places(struct arena *scratch, struct places places)
{
    return pfa_sort(scratch, places.items, places.count, has_lower_offset, NULL);
}

/* Of sorted places. */
static inline size_t first_place_from(struct places places, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = places.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (places.items[middle]->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The names of one report. */
struct names {
    struct arena *arena;
    struct text_set symbols; /* the value is the readable name, where it differs */
    struct text_set files;   /* the value is the tidied path */
};
