/* What only the command's snapshots have: a scan's result, and what the host says. */
#pragma once

#include "profalloc.h"

#include <stdbool.h>

/* What a scan for pointers found. Only the command scans; the formats show the result. Bytes here
 * are usable bytes, and exact at any rate, except in a share. */

struct chunk_count {
    uint64_t bytes, chunks;
};

/* The part of a holder that one site allocated, estimated from the samples, in requested bytes. */
struct holder_share {
    const struct profalloc_site *site;
    struct profalloc_amount amount;
};

/* One pointer on the way from a root to a chunk. */
struct chain_step {
    uint64_t offset;  /* of the pointer, in the root or in the chunk of the step before */
    uint64_t address; /* of the chunk that it leads to */
    uint64_t size;
    const char *name; /* that chunk's site, type or vtable; NULL if none is known */
    /* The member that the pointer is in, such as "Server::queue_". NULL if that is not known, or
     * the pointer is one of a container's own. */
    const char *field;
};

/* A root, or a group of alike chunks below one, and what would be unreachable without it. */
struct holder {
    /* At the top: "global", "stack", "thread_local", "mapping", "kernel", "doubtful" or "shared".
     * Below: "field", "site", "type", "vtable" or "size". At any level, "others" sums those too
     * small to list. */
    const char *kind;
    const char *name; /* if shared, it lists the roots, first that of the chain */
    uint64_t retained, chunks;
    const struct holder_share *const *shares; /* largest first */
    size_t share_count;
    const struct chain_step *const *chain; /* one example, from the root on */
    size_t step_count;
    const struct holder *const *holders; /* the next level, largest first; part of `retained` */
    size_t holder_count;
    const char *type; /* of a field, or NULL */
    bool is_guess;    /* the field's struct was recognised only by its size and its pointers */
    const char *path; /* the chain as "server->queue_ -> Job::text"; NULL if it has no field */
};

/* Leaked chunks that point to each other in one way, and all that only leaks lead to from there. */
struct leak_cycle {
    const char *path; /* such as "Session::conn -> Conn::owner -> Session" */
    bool is_guess;    /* as in a holder */
    uint64_t count;   /* of such cycles */
    struct chunk_count leaked;
    const struct chain_step *const *chain; /* one example; its last step leads to where it began */
    size_t step_count;
};

struct profalloc_scan {
    double stopped_seconds; /* 0 for a core */
    struct chunk_count live, unreachable, directly_unreachable;
    /* The leaks that a rule to ignore has matched, and what only they hold. They are no part of
     * `unreachable`, nor of any usage: live = unreachable + ignored + what the holders retain. */
    struct chunk_count ignored;
    /* A rule cannot match a chunk that has no stack, so those go to either side as the samples of
     * their size do. These are their bytes in `unreachable`, and in `ignored`. Both are 0 without
     * rules, and at rate 1. */
    uint64_t perhaps_ignored_bytes, perhaps_not_ignored_bytes;
    /* Each chunk was cleared when it was allocated, as under `run --leaks`. Otherwise stale
     * pointers may hide more leaks, and `unreachable` is a lower bound. */
    bool has_cleared_chunks;
    /* NULL; or what could hold pointers and was not seen, so that the leaks may be false. It fits
     * after "the scan could not see ". */
    const char *unseen;
    const struct holder *const *holders; /* largest first; they sum to what is reachable */
    size_t holder_count;
    const struct leak_cycle *const *cycles; /* largest first; part of `unreachable` */
    size_t cycle_count;
    /* NULL; or what it would take to name fields. It fits after "To name the fields, ". */
    const char *field_advice;
};

/* What the host says of a snapshot's process, and of the processes around it. Only the command's
 * snapshots have it. */

/* A row of a table of processes. Figures are in bytes, and as last read. */
struct profalloc_process {
    int64_t process_id;
    const char *program;
    double resident, live;
    double resident_change, live_change; /* since the mark; 0 without one */
    int has_ended, was_killed;           /* killed for memory, as its cgroup says */
};

struct profalloc_host {
    /* Of the cgroup with the least room left: its limit on memory, or 0 if there is none, and what
     * its processes use of it, without the cached files that the kernel would drop first. */
    uint64_t cgroup_limit, cgroup_used;
    /* The snapshot is a reading of a process that has ended since. */
    int has_ended, was_killed;
    /* The processes that a sum covers, or else the descendants that the figures leave out. Most
     * live bytes first. */
    const struct profalloc_process *const *processes;
    size_t process_count;
    int are_descendants;
};
