/* What is known of one code address while a report is being symbolized. */
#pragma once

#include "profalloc.h"
#include "profile/support/text_set.h"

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

/* The names of one report. */
struct names {
    struct arena *arena;
    struct text_set symbols; /* the value is the readable name, where it differs */
    struct text_set files;   /* the value is the tidied path */
};
