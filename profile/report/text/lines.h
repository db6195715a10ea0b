/* Ranks source lines. A line that forty stacks reach is forty sites, and one row here. */
#pragma once

#include "profile/report/text/ranking.h"

typedef struct profalloc_amount measure_function(const struct profalloc_usage *usage);
measure_function pfa_measure_live, pfa_measure_allocated, pfa_measure_at_peak, pfa_measure_change;
measure_function pfa_measure_pinned, pfa_measure_direct_leak, pfa_measure_indirect_leak;

struct line_table {
    const char *caption; /* the line above it */
    const char *heading; /* of the bytes */
    measure_function *measure;
};

/* Returns the site that has most of the first row. Writes nothing, and returns NULL, if no line has
 * a place in the table. */
const struct profalloc_site *
pfa_write_line_table(struct report *report, const struct line_table *layout, size_t most_rows);
