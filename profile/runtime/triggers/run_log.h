/* The file in which each process tells the profalloc command what became of it.
 *
 * An entry is some text and then a struct run_note, appended in one write. The note comes last so
 * that a process learns the highest peak so far by reading the end of the file. */
#pragma once

#include "alloc/base/base.h"

enum run_event {
    RUN_STARTED = 1,   /* the command's own process loaded the library; again after each exec */
    RUN_STOOD_ASIDE,   /* the text is the module whose malloc wins over the library's */
    RUN_WROTE_REPORT,  /* the text is its path */
    RUN_FAILED_REPORT, /* at exit; the text is its path */
    RUN_EXITED,        /* the text is a brief report, if the command may want it */
    RUN_FAULTED,       /* a guard found a new fault; no text */
};

enum { PROCESS_NAME_CAPACITY = 16 };

struct run_note {
    uint64_t peak_bytes;
    uint64_t highest_reported_peak; /* among the entries so far that have a brief report */
    uint64_t text_size;
    int32_t process_id;
    int32_t event;
    char process_name[PROCESS_NAME_CAPACITY];
};

/* These write nothing unless the process runs under the command. */
void pfa_run_log_start(void);
void pfa_run_log_note(enum run_event event, const char *text);
/* Call between pfa_report_begin and pfa_report_end. */
void pfa_run_log_exit(void);
