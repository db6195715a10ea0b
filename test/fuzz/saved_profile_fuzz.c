/* Feeds any bytes to the reader of saved profiles. What it accepts must survive every format, and
 * so must its growth to and from the first profile that was accepted. */
#include "profile/command/growth/growth.h"
#include "profile/command/saved/reader.h"
#include "profile/report/formats.h"

#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int discard(struct writer *writer, const char *bytes, size_t size)
{
    return 0;
}

static void write_every_format(const struct profalloc_snapshot *snapshot, struct arena *scratch)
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct arena first_arena;
    static const struct profalloc_snapshot *first;
    struct arena arena = { 0 };
    struct problem problem = { "" };
    char *text = calloc(size + 1, 1);
    assert(text);
    const struct profalloc_snapshot *snapshot =
        read_profile(memcpy(text, data, size), size, &arena, &problem);
    assert(!snapshot != !*problem.text);
    if (snapshot && !first)
        first = read_profile(text, size, &first_arena, &problem);
    free(text);
    if (snapshot) {
        write_every_format(snapshot, &arena);
        write_every_format(find_growth(first, snapshot, &arena).snapshot, &arena);
        write_every_format(find_growth(snapshot, first, &arena).snapshot, &arena);
    }
    pfa_arena_free(&arena);
    return 0;
}
