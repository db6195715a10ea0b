/* The one join of snapshots. It gives each site, type, thread and part a row with two sides, and
 * adds each snapshot's figures to one of them. A sum puts all its snapshots on the later side.
 * Growth, and a worker less what it inherited, put one on each and then take the difference. */
#pragma once

#include "profalloc.h"
#include "profile/command/growth/catalog.h"
#include "profile/inspect/snapshot/faults.h"
#include "profile/support/arena.h"

enum side { EARLIER, LATER, SIDES };

/* Its record comes first, so that a list of rows is also a snapshot's list of records. The record's
 * usage is the later side. */
struct merged_row {
    union {
        struct profalloc_site site;
        struct profalloc_type type;
        struct profalloc_thread thread;
        struct profalloc_part part;
    };
    struct profalloc_usage sides[SIDES];
    struct list parts, buckets; /* the second only of a site or the total */
    bool has_peak;
    void *note; /* the caller's */
};

struct merged_table {
    struct map by_key;
    struct list rows;
};

/* Starts zeroed but for the catalog's first two fields and the flags. Without places to move code
 * to, it takes one later snapshot, which comes first and keeps its frames. */
struct merge {
    struct catalog catalog;
    bool keeps_threads_apart, keeps_programs_apart;
    bool is_one_process;       /* so a thread that has gone was folded, if any was */
    bool ignores_earlier_rows; /* those that the later snapshot lacks */

    struct merged_table sites, types, threads, parts, mapping_sites, faults;
    struct profalloc_guards guards; /* its mode is NULL until a snapshot has some */
    struct map buckets_by_key;
    struct map types_by_place; /* of the later parts, by their site, thread and size */
    struct merged_row total;
    struct merged_row **sites_of_later; /* by their indexes in the last later snapshot */
};

/* Sites with equal keys are the same. Without `site_keys`, those with the same code are. */
void merge_snapshot(struct merge *merge, const struct profalloc_snapshot *snapshot, enum side side,
                    const size_t *site_keys);

/* A step of that, where code is moved. Otherwise the one later snapshot keeps its own. */
void join_guards(struct merge *merge, const struct profalloc_guards *guards);

/* The rows that a part is summed in, itself and the total too. */
enum { ROWS_OF_PART = 5 };
void find_rows_of_part(struct merge *merge, struct merged_row *part,
                       struct merged_row *rows[ROWS_OF_PART]);

/* Returns a copy of `header` that has the rows, in order. The moments and the scan of a single
 * later snapshot come along. */
struct profalloc_snapshot *finish_merge(struct merge *merge,
                                        const struct profalloc_snapshot *header);

/* ---- matching.c ----
 * Decides what in one snapshot is the same as in another. */

/* Whether both are readings of one process, and not of two runs. */
bool is_one_process(const struct profalloc_snapshot *const snapshots[SIDES], struct arena *arena);

/* Gives each site a number, by its index. Sites with equal numbers are the same. */
void match_sites(const struct profalloc_snapshot *const snapshots[SIDES], bool has_same_code,
                 struct arena *arena, size_t *numbers[SIDES]);

/* ---- growth.c ----
 * What grew between two snapshots, as a third that any format can write. */

struct growth {
    /* The later snapshot, with the earlier as its mark. It points into both. NULL if they are of
     * one process and in the wrong order. */
    const struct profalloc_snapshot *snapshot;
    bool is_one_process;
    /* By how much the total live_since_mark may fall short, apart from sampling. */
    double undecided_bytes;
};

/* Changes neither snapshot. Ends the command if there is no memory. */
struct growth find_growth(const struct profalloc_snapshot *earlier,
                          const struct profalloc_snapshot *later, struct arena *arena);

/* ---- sum.c ----
 * The sum of several processes' snapshots, as one that any format can write. */

/* `snapshots` has one or more, and the first gives the process and the clock. Threads stay apart,
 * with their process's id in their names. Each process counts at its own peak. The result points
 * into the snapshots. */
const struct profalloc_snapshot *sum_snapshots(const struct list *snapshots,
                                               struct address_space *places, struct arena *arena);

/* A forked worker's snapshot, less the memory and the history that its parent's has too. It points
 * into the worker's. */
const struct profalloc_snapshot *without_inherited(const struct profalloc_snapshot *worker,
                                                   const struct profalloc_snapshot *parent,
                                                   struct arena *arena);
