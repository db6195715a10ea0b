/* The mark: a saved copy of each account's figures. All of it is under pfa_accounts_lock. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"

/* The margins hold variances. */
struct baseline {
    struct profalloc_amount allocated, live;
};

/* 0 until a mark is set. Samples born later came after it. */
extern INTERNAL uint64_t pfa_mark_time;

/* Either may be NULL. */
void pfa_baseline_merge(struct baseline **into, struct baseline *baseline);
