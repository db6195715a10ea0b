/* Writes the reports that the triggers ask for to the outputs that the options name, one report at
 * a time. Failures get one line on stderr. */
#pragma once

#include "alloc/base/base.h"
#include "profile/runtime/options/outputs.h"

enum occasion { ON_SIGNAL, ON_INTERVAL, ON_PEAK, ON_EXIT };

/* Fixes what the output paths mean, here and, by rewriting `environment`, in descendants. */
void pfa_reports_prepare(char **environment);

/* Call between pfa_report_begin and pfa_report_end. After ON_EXIT no other is written. */
void pfa_reports_write(enum occasion occasion);

/* Forgets a report that the parent was writing, and its sequence numbers. */
void pfa_reports_after_fork_in_child(void);

/* Whether ON_PEAK would write anything. */
bool pfa_reports_follow_peak(void);

/* The peak that the rolling file shows, or that this process inherited. */
uint64_t pfa_reports_recorded_peak(void);

/* ---- series.c ----
 * The files that a pattern with %n has left on disk, from this process and from others. */

/* Whether a file's name tells its number and its process. The other two need that. */
bool pfa_series_is_legible(const struct pattern *pattern);

/* The highest number among this process's files, or 0. */
uint64_t pfa_series_last_number(const struct pattern *pattern);

/* Removes all but the `kept` newest of this process's files, and all but the `kept` newest of those
 * that ended processes left. Returns 0, or the first errno. */
int pfa_series_prune(const struct pattern *pattern, size_t kept);
