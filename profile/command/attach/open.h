/* Other processes and cores as targets. Nothing here prints or exits: a failure gives NULL, and one
 * line in the problem that names the cause and the way out. */
#pragma once

#include "profile/command/saved/scanner.h"
#include "profile/inspect/snapshot/snapshot.h"

enum source_kind { SOURCE_PROCESS, SOURCE_CORE, SOURCE_SAVED };

/* Digits are a process id, even beside a file of that name. */
enum source_kind source_kind_of(const char *argument);

/* On a failure errno is ENOENT just if the target does not run on profalloc, and ESRCH if there is
 * no such process. */
struct target *open_process(int process_id, struct problem *problem);
struct target *open_core(const char *path, struct problem *problem);
struct target *open_target(const char *argument, struct problem *problem);

/* `wishes` may be NULL. The snapshot outlives the target; free it with profalloc_free_snapshot. */
const struct profalloc_snapshot *
read_target(struct target *target, const struct snapshot_wishes *wishes, struct problem *problem);

/* Opens an entry of a process's folder in /proc, through a thread that still runs. */
int open_process_entry(struct target *process, const char *name, int flags);

/* The lowest address from this one on that the core holds, or UINT64_MAX. */
uint64_t next_in_core(struct target *core, uint64_t address);

/* NULL is allowed. */
void close_target(struct target *target);
