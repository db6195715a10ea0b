/* A summary is an account that belongs to no thread, and sums accounts that were folded. Each grain
 * has room for so many; its oldest then folds into the next. All under pfa_history_lock. */
#pragma once

#include "profile/record/ledger.h"

enum grain {
    OVER_THREADS,
    OVER_SIZES, /* within one bar of the histogram, which so stays exact */
    INTO_INNER_FRAMES,
    INTO_INNERMOST_FRAMES,
    INTO_NO_FRAMES,
    GRAIN_COUNT,
};

/* In a summary's key, for all the size classes of its bar. */
enum { FOLDED_SIZES = UINT8_MAX };

/* How many each grain keeps. The last needs one for each bar. */
enum {
    SUMMARIES_OVER_THREADS = 1024,
    SUMMARIES_OVER_SIZES = 8192,
    SUMMARIES_OF_INNER_FRAMES = 2048,
    SUMMARIES_OF_INNERMOST_FRAMES = 1024,
    MOST_SUMMARIES = SUMMARIES_OVER_THREADS + SUMMARIES_OVER_SIZES + SUMMARIES_OF_INNER_FRAMES +
                     SUMMARIES_OF_INNERMOST_FRAMES,
};

/* Odd during a fold. A reader without the lock that finds it even and unchanged around its copy
 * has neither lost an account nor counted one twice. */
extern INTERNAL _Atomic uint64_t pfa_fold_sequence;

/* The summary that an empty account should join, or NULL for want of memory. Without `has_room`,
 * that is the finest that exists already or has few frames and a place. */
struct account *pfa_summary_for(const struct account *account, enum grain grain, bool has_room);

/* Adds a detached account to its summary, and closes it. */
void pfa_summary_absorb(struct account *summary, struct ledger *ledger, struct account *account);

/* Each takes one step, or returns false if there is none to take. The first is for a grain that is
 * overfull, and the second gives up a whole stack. */
bool pfa_summaries_fold_excess(void);
bool pfa_summaries_shed_stack(void);

bool pfa_summaries_exist(void);
