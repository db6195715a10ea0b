/* What has been allocated, as counters that never fall.
 *
 * Scrapers subtract one scrape from the next. A snapshot's own figures would not do for that: they
 * fall when a worker ends or history is folded, and jump when a worker inherits its parent's. */
#pragma once

#include "profile/command/serve/readings.h"
#include "profile/report/pprof/encoder.h"
#include "profile/support/writer.h"

enum measure { OBJECTS, BYTES, MEASURES };

/* One stack and type in one program. */
struct counter {
    uint64_t key;
    const struct profalloc_stack *stack;
    const char *type, *program;
    double allocated[MEASURES];
};

/* Counters get at most half of what a profile may hold. Live sites have the rest. */
enum { MOST_PROFILE_SAMPLES = 16000, MOST_PROFILE_SIZE = 4 * MIB };

struct counters {
    struct arena arena;
    struct catalog catalog;
    /* A site that has a counter keeps it, and what went to `small_sites` before stays there. */
    struct map by_key;
    struct list list;
    size_t samples_size; /* the most that they take in a pprof profile, beside the catalog */
    double small_sites[MEASURES], total[MEASURES];
    struct arena last_arena;
    struct map last_by_identity;
};

struct counters *new_counters(struct address_space *places);
void free_counters(struct counters *counters);

/* Adds what was allocated since the last readings; the first time, all that they show. */
void count_readings(struct counters *counters, const struct readings *readings);
/* Makes these the last readings, and adds nothing. */
void skip_readings(struct counters *counters, const struct readings *readings);

/* The share of `total` of a process that was in the last readings. */
const double *counted_for(const struct counters *counters, const struct reading *reading);

uint64_t counter_key(const struct profalloc_snapshot *snapshot, uint64_t stack,
                     const struct profalloc_part *part);
/* The most that a sample with this stack takes in a pprof profile, beside the catalog. */
size_t sample_size(const struct profalloc_stack *stack);

/* ---- metrics.c ----
 * Prometheus's text format. docs/production.md lists the metrics. */

enum { TOP_SITES = 20 };

/* `counters` have counted the readings. Without a snapshot among them there are no figures. */
void write_metrics(struct writer *out, const struct readings *readings,
                   const struct counters *counters, struct arena *scratch);

/* ---- scraped_profile.c ----
 * The pprof profile that scrapers get: Go's four sample types, within Pyroscope's default
 * limits. */

struct scrape {
    const struct counters *counters; /* which have counted `readings` */
    const struct readings *readings; /* at least one has a snapshot */
    const struct readings *earlier;  /* whose live figures are subtracted, or NULL */
    double seconds;                  /* since those */
    enum pprof_value default_value;
};

void write_scraped_profile(struct writer *out, const struct scrape *scrape, struct arena *scratch);

/* Answers pprof's "0x1234+0x5678" with a line for each address in a known module. pprof asks only
 * for the frames that have no name, so each gets one such as libz.so.1+0x3f2a. */
void write_symbols(struct writer *out, const struct address_space *places, const char *query,
                   size_t size);
