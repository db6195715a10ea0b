/* The root leads to every record that a report reads. A reader in another process, or of a core,
 * finds it through an ELF note, which survives stripping and static linking. */
#pragma once

#include "profile/record/description.h"

/* The note's description is the distance from itself to the root, in 32 signed bits. */
#define ROOT_NOTE_NAME "profalloc"
#define ROOT_NOTE_TYPE 1

/* Cores outlive releases, so the records are a stored format. The description covers changes of
 * layout; this changes only with a record's meaning. Version 1 had no description. */
enum { RECORDS_VERSION = 2 };

/* It is not described, so members are only ever added at its end. */
struct root {
    uint32_t version;
    uint32_t layout; /* in version 1, a sum over its sizes and offsets; since then 0 */

    /* Written at the start, and in a forked child. */
    int process_id;      /* 0 until the library has started */
    uint64_t start_date; /* of the time origin, in nanoseconds since 1970 */
    const char *arguments, *arguments_end;

    const struct pool *heaps, *slabs;
    const struct segments *segments;
    struct metadata_block *_Atomic const *metadata_blocks;
    const void *own_table; /* of the allocator, in its static data; NULL since version 2 */

    const struct pool *accounts, *summaries, *threads, *thread_starts, *stacks;
    const _Atomic uint64_t *first_unseen, *fold_sequence, *time_origin;
    const struct mark *mark;
    const struct tag *_Atomic const *tags;
    const struct timeline *timeline;
    const struct sampling_history *sampling_history;
    const struct sampling_rate *sampling_rate;
    const struct peak_record *peak;
    const struct module_table *modules;
    const struct pool *mappings;

    const struct description *description; /* filled in before `process_id` is set */
    /* Set at the start if another module's malloc wins over this one. */
    const struct other_malloc *other_malloc;
    /* The other threads that ran at the forks that made this process, whose pointers a scan cannot
     * see; and the last such fork, on the clock of the samples. */
    uint64_t threads_lost_in_forks, threads_lost_at;
    /* Both NULL unless guards are on. */
    const struct guard_status *guards;
    const struct fault_table *faults;
};

extern INTERNAL struct root pfa_root;

void pfa_root_start(int argument_count, char **arguments);
void pfa_root_after_fork_in_child(void);
