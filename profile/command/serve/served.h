/* The processes that are served: those that the user named, and all that descend from them. */
#pragma once

#include "profile/command/host/process_list.h"
#include "profile/command/serve/counters.h"
#include "profile/inspect/symbols/symbolize.h"

/* In one answer. Of more, those with the least resident memory count as not read. */
enum { MOST_READ_PROCESSES = 1024 };

struct process {
    struct listed_process listed;
    uint64_t identity, forked_from;
    bool is_named; /* by the user, so it is remembered after it ends */
    bool has_ended, was_read;
    char *problem;             /* why it could not be read the last time, or NULL */
    struct counters *counters; /* for answers about it alone, or NULL */
};

/* Starts zeroed. */
struct processes {
    bool includes_all;
    bool are_saved;        /* then the keeper tells of their endings */
    bool has_omitted;      /* in the last reading of them all */
    struct process *items; /* an update moves them */
    size_t count;
    struct symbol_cache symbols;
};

/* Before the first update. */
void name_process(struct processes *processes, const struct listed_process *listed);

/* Says on stderr which of the named ones have ended since the last call. */
void notice_endings(struct processes *processes);

/* Also finds new descendants, and forgets those that have ended. */
void update_processes(struct processes *processes);

struct process *find_process(const struct processes *processes, uint64_t process_id);

/* Reads `only`, or all if that is NULL. Leaves out what does not run on profalloc, such as a shell
 * that started the service. Each new failure gets a line on stderr. */
struct readings read_processes(struct processes *processes, struct process *only);
void free_readings(struct readings *readings);
