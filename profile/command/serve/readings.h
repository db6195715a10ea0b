/* What the served processes held at one moment. Every answer is a function of it. */
#pragma once

#include "profalloc.h"
#include "profile/command/growth/catalog.h"

struct reading {
    int process_id;
    uint64_t identity;    /* unlike the id, never that of another process */
    uint64_t forked_from; /* the identity of the process whose history it inherited, or 0 */
    const char *name;
    const struct profalloc_snapshot *snapshot; /* NULL if it could not be read */
    /* The same, less what it inherited from a process that was read too: what a sum counts. */
    const struct profalloc_snapshot *own;
    const char *problem; /* then, why */
};

struct readings {
    struct arena arena;
    struct reading *items; /* oldest process first */
    size_t count, readable_count;
    size_t omitted_count; /* those that run on profalloc, and for which there was no room */
    bool are_unrelated;   /* so that a site needs its program's name */
};

/* The first snapshot, or NULL. */
static inline const struct profalloc_snapshot *first_snapshot(const struct readings *readings)
{
    for (size_t i = 0; i < readings->count; i++) {
        if (readings->items[i].snapshot)
            return readings->items[i].snapshot;
    }
    return NULL;
}
