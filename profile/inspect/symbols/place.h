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
    uint64_t offset;
    struct source_frame outer;
    const struct source_frame *inlined; /* innermost first */
    size_t inlined_count;
    /* The results: inlined_count + 1 frames, and the first that can head a stack, or NULL. */
    const struct profalloc_frame *frames, *heading;
};

/* The places of one module, by rising offset. */
struct places {
    struct place **items;
    size_t count;
};

/* The names of one report. */
struct names {
    struct arena *arena;
    struct text_set symbols; /* the value is the readable name, where it differs */
    struct text_set files;   /* the value is the tidied path */
};
