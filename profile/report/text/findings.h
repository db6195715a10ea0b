/* What the findings at the start of a report share. */
#pragma once

#include "profile/report/text/sections.h"

enum { LEADING_ROWS = 5, OTHER_ROWS = 3 };

struct findings {
    struct report *report;
    size_t count; /* written so far */
};

void pfa_end_finding(struct findings *findings);

/* The short report shows one stack: that of its first row. Both return false if there is no row. */
bool pfa_follow_table(struct report *report, const struct profalloc_stack *first);
bool pfa_write_finding_lines(struct findings *findings, const char *caption, const char *heading,
                             size_t measure);
