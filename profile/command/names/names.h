/* Gives a finished snapshot the names, lines and origins that it lacks. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

/* What the flags ask for. Starts zeroed. */
struct naming {
    struct debug_files *debug_files; /* NULL without a debug folder */
    const char *wrappers;            /* separated by commas */
    bool may_fetch; /* from the servers in DEBUGINFOD_URLS, which can take minutes */
};

/* Both give up on a value that cannot be meant. The first searches the folder at once. */
void add_debug_folder(struct naming *naming, const char *path);
void add_wrapper(struct naming *naming, const char *name);

/* Changes the snapshot in place, and only adds to what its frames say. It looks for each module
 * without lines in the debug folders and at its path, and takes only a file with its build id. What
 * it adds lives in the arena. */
void name_later(const struct profalloc_snapshot *snapshot, const struct naming *naming,
                struct arena *arena);

/* Tells the user of each flag's value that did nothing for a snapshot that has been named. */
void tell_of_idle_flags(const struct profalloc_snapshot *snapshot, const struct naming *naming);
