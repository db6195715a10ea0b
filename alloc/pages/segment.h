/* Segments are the mappings that slabs are cut from. Their free units form runs, which merge with
 * their neighbours and wait in bins by length. All of it is under pfa_segments.lock. */
#pragma once

#include "alloc/base/bitmap.h"
#include "alloc/base/lock.h"
#include "alloc/base/os.h"

/* Only a single chunk that needs more gets a larger one. */
#define LARGEST_SEGMENT (128 * MIB)

enum {
    UNITS_PER_HUGE_PAGE = HUGE_PAGE_SIZE / UNIT_SIZE,
    /* Segments of small pages are multiples of this, which every size of page divides. */
    SEGMENT_STEP = 256 * KIB / UNIT_SIZE,
    RUN_BINS = 64,
};

enum run_kind {
    RUN_SMALL_PAGES, /* clean, in a segment for memory that may be touched sparsely */
    RUN_HUGE_PAGES,  /* clean, in a segment for spans that will be filled */
    RUN_DIRTY,       /* some of it is still resident, so it is the cheapest to use */
    RUN_KINDS,
};

/* Valid at a free run's first unit. Its last unit has only `units`. */
struct run {
    struct run *next, *previous;
    struct segment *segment;
    uint32_t units, dirty_units;
};

/* Lies just past the units, in the same mapping. */
struct segment {
    struct segment *next;
    char *start;
    size_t units;
    size_t units_in_cores; /* the rest have never been used */
    enum run_kind kind;
    /* Bitmaps of the units, after the runs. */
    uint64_t *free;
    uint64_t *dirty; /* free, and used since it was last purged */
    uint64_t *young; /* dirty, and freed since the last ageing */
    struct run runs[];
};

/* What is asked for. */
struct span_need {
    size_t units, alignment; /* both in units */
    size_t dense_units;      /* so many at its start will be filled, and may be on huge pages */
};

struct segments {
    struct lock lock;
    struct segment *all;
    struct run *bins[RUN_KINDS][RUN_BINS];
    uint64_t filled_bins[RUN_KINDS];
    _Atomic size_t mapped_units[RUN_DIRTY];
    _Atomic size_t used_units, dirty_units;
};

extern INTERNAL struct segments pfa_segments;

/* Maps a segment of at least `units`, which is then added with the lock held. */
struct segment *pfa_segment_map(size_t units, size_t preferred_units, enum run_kind kind);
void pfa_segment_add(struct segment *segment);

/* Before the units up to `to` are used. */
void pfa_segment_keep_in_cores(struct segment *segment, size_t to);

/* Takes a wholly free segment out, after which it can be unmapped without the lock. */
void pfa_segment_remove(struct segment *segment);
void pfa_segment_unmap(struct segment *segment);
size_t pfa_segment_header_size(size_t units);

/* A free run that fits, or NULL. With no dense units, the span that is cut from it
 * takes no clean unit that could be part of a huge page, unless it is long. */
struct run *pfa_run_find(enum run_kind kind, struct span_need need);

/* The unit at which a span is cut from a run that it fits in. */
size_t pfa_run_place(const struct run *run, struct span_need need);

/* Takes the free units [from, to), and returns how many of them were dirty. */
size_t pfa_run_take(struct segment *segment, size_t from, size_t to);
void pfa_run_give(struct segment *segment, size_t from, size_t to, bool is_dirty);
