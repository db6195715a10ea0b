/* The pprof profile that scrapers get: Go's four sample types, within Pyroscope's default limits.
 */
#pragma once

#include "profile/command/serve/counters.h"
#include "profile/report/pprof/encoder.h"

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
