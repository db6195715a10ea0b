/* The settings that the PROFALLOC_* environment variables carry. */
#pragma once

#include "alloc/base/profiler_hooks.h"

enum { DEFAULT_STACK_DEPTH = 64 };

struct options {
    bool has_sample_rate;
    uint64_t sample_rate; /* PROFALLOC_SAMPLE_RATE */
    bool has_seed;
    uint64_t seed;           /* PROFALLOC_SEED */
    unsigned stack_depth;    /* PROFALLOC_STACK_DEPTH */
    bool uses_huge_pages;    /* PROFALLOC_HUGE_PAGES */
    const char *symbolizer;  /* PROFALLOC_SYMBOLIZER: NULL searches PATH, and "" runs none */
    const char *output;      /* PROFALLOC_OUTPUT: a list of patterns (see outputs.h), or NULL */
    const char *peak_output; /* PROFALLOC_PEAK_OUTPUT: the same */
    int signal;              /* PROFALLOC_SIGNAL, or 0 */
    uint64_t interval;       /* PROFALLOC_INTERVAL in nanoseconds, or 0 */
    bool skips_exit_report;  /* PROFALLOC_REPORT_AT_EXIT is off */
    unsigned kept_files;     /* PROFALLOC_KEEP, or 0 for all */
    const char *wrappers;    /* PROFALLOC_WRAPPERS, or NULL */
    const char *run_log;     /* from the profalloc command (see run_log.h), or NULL */
    int run_process_id;      /* the process that the command started */
    struct guard_options guard;
};

/* Holds the defaults until pfa_options_load, and is constant after it. */
extern INTERNAL struct options pfa_options;

/* Returns the first entry of `environment` that sets `variable`, or NULL. */
char **pfa_environment_find(char **environment, const char *variable);
