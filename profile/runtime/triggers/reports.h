/* Writes the reports that the triggers ask for to the outputs that the options name, one report at
 * a time. Failures get one line on stderr. */
#pragma once

#include "alloc/base/base.h"

enum occasion { ON_SIGNAL, ON_INTERVAL, ON_PEAK, ON_EXIT };

/* Settles what the output paths mean, here and, by rewriting `environment`, in descendants. */
void pfa_reports_prepare(char **environment);

/* Call between pfa_report_begin and pfa_report_end. After ON_EXIT no other is written. */
void pfa_reports_write(enum occasion occasion);

/* Forgets a report that the parent was writing, and its sequence numbers. */
void pfa_reports_after_fork_in_child(void);

/* Whether ON_PEAK would write anything. */
bool pfa_reports_follow_peak(void);

/* The peak that the rolling file shows, or that this process inherited. */
uint64_t pfa_reports_recorded_peak(void);
