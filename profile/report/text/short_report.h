/* The short report, for a caller that knows where the snapshot came from. */
#pragma once

#include "profile/report/formats.h"

enum report_subject {
    REPORT_OF_RUN,
    REPORT_OF_RUN_WITHOUT_EXIT, /* it ran no exit handlers, so `run --leaks` would scan nothing */
    REPORT_OF_PROCESS,
    REPORT_OF_CORE,
    REPORT_OF_FILE,
};

/* It decides which commands the report offers next. */
struct report_source {
    enum report_subject kind;
    const char *name; /* as the user gave it; for a run, the command */
};

void pfa_write_short_report(struct writer *out, const struct profalloc_snapshot *snapshot,
                            struct arena *scratch, struct report_source source);
