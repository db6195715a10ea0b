/* Whatever a reader accepts must survive every format. */
#pragma once

#include "profile/report/formats.h"

#include <assert.h>

static inline int discard(struct writer *writer, const char *bytes, size_t size)
{
    return 0;
}

/* The snapshot may be NULL. */
static inline void write_every_format(const struct profalloc_snapshot *snapshot,
                                      struct arena *scratch)
{
    static format_function *const formats[] = { pfa_format_text,   pfa_format_brief_text,
                                                pfa_format_html,   pfa_format_pprof,
                                                pfa_format_folded, pfa_format_json };
    static char buffer[4 * KIB];
    for (size_t i = 0; snapshot && i < COUNT_OF(formats); i++) {
        struct writer out = { .buffer = buffer, .capacity = sizeof buffer, .sink = discard };
        formats[i](&out, snapshot, scratch);
        assert(pfa_writer_flush(&out) == 0 && !scratch->has_failed);
    }
}
