/* A trial is a child that draws a heap, keeps the truth about it, and checks its snapshots. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"

#include <stdio.h>

/* ---- drawn_heaps.c ---- */

enum { RATE = 512 * KIB, SITES = 4, TOTAL = SITES };
enum figure { LIVE, PEAK, GROWTH, LEAKED, FIGURES };

extern const char *const tags[SITES];
extern double truth[FIGURES][SITES + 1];
extern size_t block_count;
extern uint64_t seed;

size_t between(size_t least, size_t most);
void fill(uint32_t site, size_t bytes, size_t smallest, size_t largest);
void free_from(size_t first_block);

/* Each adds a heap of its shape. */
typedef void shape_function(void);
shape_function mixed_sizes, tiny_sizes, one_size_for_all, large_and_small, spike_and_churn,
    reallocs, scratch_buffers, sleeping_pool, with_fork;

/* As a scan would give it, if the last site's blocks had leaked. */
const struct profalloc_snapshot *snapshot_with_leaks(void);

/* ---- snapshot_rules.c ---- */

/* The last condition that did not hold, in memory that the children share. */
enum { FLAW_SIZE = 200 };
extern char *flaw;
#define REQUIRE(condition) ((condition) ? 0 : snprintf(flaw, FLAW_SIZE, "%s", #condition))

void check_sites(const struct profalloc_snapshot *snapshot);
void check_snapshot(const struct profalloc_snapshot *snapshot);
