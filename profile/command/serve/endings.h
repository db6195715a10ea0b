/* What becomes of a saved process once it has ended. Finding its lines takes time, so the keeper's
 * thread only hands it over, and the serving thread does the rest. */
#pragma once

#include "profile/command/host/facts.h"
#include "profile/command/host/process_list.h"
#include "profile/command/serve/archive.h"
#include "profile/inspect/snapshot/command_results.h"

struct ended_process {
    struct ended_process *next;
    struct profalloc_process row; /* as last read. Its program is the array below */
    char program[PROGRAM_NAME_CAPACITY];
    char *stem;
    atomic_bool is_missing[SAVED_MOMENTS]; /* the archive sets these while the process runs */
    double highest_live;
    struct held_files files;
};

/* From the keeper's thread. Takes over the record, which is from malloc, and all that it has. */
void hand_over_ending(struct ended_process *ended);

/* The others are for the serving thread. This one marks the files of those that were handed over,
 * adds their lines, and names them on stderr. */
void finish_endings(void);

/* The last few, the latest first. Those that were killed stay longest. */
const struct ended_process *recent_endings(void);

/* Its last reading, fit to be served; or NULL if the file has gone. */
const struct profalloc_snapshot *load_last_profile(const struct ended_process *ended,
                                                   struct arena *arena);
