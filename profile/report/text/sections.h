/* The sections of the text report. Each ends with a blank line, and is left out if it has no
 * figures. */
#pragma once

#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/text/report.h"

typedef void section_function(struct report *report);

section_function pfa_write_summary, pfa_write_faults, pfa_write_findings;
section_function pfa_write_leaks_section, pfa_write_holders_section;
section_function pfa_write_lines_section, pfa_write_live_section;
section_function pfa_write_totals_section, pfa_write_histograms_section;
section_function pfa_write_peak_section, pfa_write_growth_section, pfa_write_churn_section;
section_function pfa_write_types_section, pfa_write_threads_section, pfa_write_memory_section;
section_function pfa_write_mappings_section, pfa_write_modules_section;

/* The stacks of the sites that were named in a table, but not yet shown. */
section_function pfa_write_other_stacks_section;

/* Parts of those, which profalloc_print_* writes on their own. */
void pfa_write_profile(struct report *report, unsigned percent);
void pfa_write_types(struct report *report, enum profalloc_view view, uint64_t cutoff_bytes);
void pfa_write_threads(struct report *report, bool with_ancestors);

struct line_table {
    const char *caption; /* the line above it */
    const char *heading; /* of the bytes */
    size_t measure;
    bool has_total;
};

/* Parts of those, which the findings show. Each returns the stack that has most of its first row,
 * or NULL if there is none. The table of holders needs a scan with a holder. */
const struct profalloc_stack *pfa_write_line_table(struct report *report, struct line_table table,
                                                   size_t most_rows);
const struct profalloc_stack *pfa_write_holder_table(struct report *report, size_t most_roots);
const struct profalloc_stack *pfa_write_mapping_table(struct report *report, size_t most_rows);

/* "1536 usable bytes (1.50 KiB) in 3 chunk(s)", between two texts. */
void pfa_write_chunks(struct writer *out, const char *before, struct chunk_count count,
                      const char *after);

/* How the scan's total of leaks stands to the truth: "exactly", "at least" and so on. */
const char *pfa_leak_qualifier(const struct profalloc_scan *scan);

/* A line for each thing that the scan set aside or could not see. */
void pfa_write_scan_limits(struct writer *out, const struct profalloc_scan *scan);

/* Whether most of the peak has been freed since. */
bool pfa_has_peak_passed(const struct profalloc_snapshot *snapshot);

bool pfa_is_outside_split(const struct profalloc_memory *memory);

/* "T3 (name)". The name may be NULL or empty. */
void pfa_write_thread_name(struct writer *out, uint64_t number, const char *name);

/* "Thread T3 (name) created by T1 (name) here:" and the stack. Nothing for the main thread. */
void pfa_write_thread_creation(struct report *report, const struct profalloc_thread *thread);

/* ---- findings.c ----
 * What the findings at the start of a report share. */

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
