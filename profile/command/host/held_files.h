/* Keeps a process's program and libraries open, so that its lines can be found after it has ended
 * and its container has gone. Processes that use one file share its descriptor. Any thread may call
 * these. */
#pragma once

#include "profalloc.h"
#include "profile/inspect/target/target.h"

/* Starts zeroed. */
struct held_files {
    struct held_file **items;
    size_t count;
};

/* Adds the modules of a snapshot that has just been read from the target. */
void hold_files(struct held_files *files, const struct profalloc_snapshot *snapshot,
                struct target *target);
void release_files(struct held_files *files);

/* As name_later, from the held files. It runs the symbolizer, which may take seconds. */
void add_lines(const struct profalloc_snapshot *snapshot, const struct held_files *files,
               struct arena *arena);
