/* The table of settings, which the library reads from variables and the command from flags. */
#pragma once

#include "profile/support/options.h"

#include <limits.h>

enum setting_id {
    SETTING_OUTPUT,
    SETTING_SAMPLE_RATE,
    SETTING_SIGNAL,
    SETTING_INTERVAL,
    SETTING_PEAK_OUTPUT,
    SETTING_STACK_DEPTH,
    SETTING_SEED,
    SETTING_SYMBOLIZER,
    SETTING_HUGE_PAGES,
    SETTING_REPORT_AT_EXIT,
    SETTING_KEEP,
    SETTING_WRAPPERS,
    SETTING_GUARD,
    PUBLIC_SETTING_COUNT,
    SETTING_RUN_LOG = PUBLIC_SETTING_COUNT,
    SETTING_COUNT,
};

enum { VALUE_CAPACITY = PATH_MAX };

struct setting {
    const char *variable;
    const char *accepted; /* completes "expected ..." */
    /* Takes trimmed text, and may keep it. On failure it leaves `options` alone. */
    bool (*parse)(const char *text, struct options *options);
};

extern INTERNAL const struct setting pfa_settings[SETTING_COUNT];

/* ---- load.c ----
 * Reads the PROFALLOC_* variables into pfa_options. */

/* Runs once, in the library's constructor. That is before libc's own, so getenv is of no use. */
void pfa_options_load(char **environment);
