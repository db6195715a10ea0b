/* The formats that a file can have, by number. */
#pragma once

#include "profile/report/formats.h"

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
