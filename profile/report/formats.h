/* The report formats. Each is a pure function of one snapshot, and leaves flushing to its caller.
 * A failure shows in the writer's error or the scratch arena's has_failed. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"
#include "profile/support/writer.h"

typedef void format_function(struct writer *out, const struct profalloc_snapshot *snapshot,
                             struct arena *scratch);

format_function pfa_format_text;
/* The text report's summary and its largest sites, for the end of a run on a terminal. */
format_function pfa_format_brief_text;
format_function pfa_format_html;
format_function pfa_format_pprof;
format_function pfa_format_folded;
format_function pfa_format_json;
/* For the page: without the members that are 0, false or all zeros, that repeat others, or that it
 * does not show. */
format_function pfa_format_sparse_json;

/* Writes a usage's members in that form, into an object that is open. */
struct json;
void pfa_json_sparse_usage(struct json *json, const struct profalloc_usage *usage);

/* The formats that a file can have, by number. */

enum format { FORMAT_TEXT, FORMAT_HTML, FORMAT_PPROF, FORMAT_FOLDED, FORMAT_JSON, FORMAT_UNKNOWN };

static inline format_function *function_of_format(enum format format)
{
    static format_function *const functions[FORMAT_UNKNOWN] = {
        [FORMAT_TEXT] = pfa_format_text,   [FORMAT_HTML] = pfa_format_html,
        [FORMAT_PPROF] = pfa_format_pprof, [FORMAT_FOLDED] = pfa_format_folded,
        [FORMAT_JSON] = pfa_format_json,
    };
    return functions[format];
}

/* ---- short_report.c ----
 * The short report, for a caller that knows where the snapshot came from. */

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
