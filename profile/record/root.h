/* The root leads to every record that a report reads. A reader in another process, or of a core,
 * finds it through an ELF note, which survives stripping and static linking. */
#pragma once

#include "alloc/base/base.h"

/* The note's description is the distance from itself to the root, in 32 signed bits. */
#define ROOT_NOTE_NAME "profalloc"
#define ROOT_NOTE_TYPE 1

/* Cores outlive releases, so the records are a stored format. This changes with the layout or the
 * meaning of any that is read. */
enum { RECORDS_VERSION = 1 };

struct root {
    uint32_t version; /* stays first in every version */
    uint32_t layout;  /* a sum over sizes and offsets, which tells apart builds between releases */

    /* Written at the start, and in a forked child. */
    int process_id;      /* 0 until the library has started */
    uint64_t start_date; /* of the time origin, in nanoseconds since 1970 */
    const char *arguments, *arguments_end;

    const struct pool *heaps, *slabs;
    const struct segments *segments;
    struct metadata_block *_Atomic const *metadata_blocks;
    const struct slab_window *window;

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
};

/* This build's value of the root's `layout`. */
uint32_t pfa_records_layout(void);

extern INTERNAL struct root pfa_root;

void pfa_root_start(int argument_count, char **arguments);
void pfa_root_after_fork_in_child(void);
