/* Reads a pprof profile as Grafana Alloy, Pyroscope and Parca would, and fails the test on what any
 * of them would refuse. */
#pragma once

#include "profile/report/pprof/encoder.h"
#include "profile/support/collections.h"

struct scraped {
    size_t sample_count, size; /* uncompressed */
    size_t unnamed_locations;  /* with no line, in a mapping that does not claim functions */
    int64_t totals[PPROF_PEAK_SPACE];
    int64_t new_bytes; /* alloc_space since the scraper's last profile, as Alloy works it out */
    const char *default_type;
};

/* Starts zeroed. */
struct scraper {
    struct arena arena;
    struct text_set last_by_identity;
};

struct scraped scrape_profile(struct scraper *scraper, const char *gzipped);
