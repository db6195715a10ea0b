/* What the host says of a report's process. */
#pragma once

#include "profile/report/text/report.h"

/* Whether it has ended, its cgroup's limit, and the table of processes. Ends with a blank line, if
 * it writes anything. */
void pfa_write_host_text(struct report *report);
