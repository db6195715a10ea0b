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
