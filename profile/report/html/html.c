/* The .html format: the files under page/ and scripts/, embedded here, around a snapshot's data. */
#include "profile/report/command_parts.h"
#include "profile/report/formats.h"
#include "profile/report/json_writer.h"
#include "profile/report/rows.h"
#include "profile/report/text/escaping.h"

/* rules.mk joins the files, with a NUL for the data and another for the command's scripts. */
EMBED(pfa_packed_page, "page.html.gz");

static void write_lines(struct json *json, struct list lines)
{
    pfa_json_open(json, "lines", '[');
    for (size_t i = 0; i < lines.count; i++) {
        const struct site_group *line = lines.items[i];
        pfa_json_open(json, NULL, '{');
        pfa_json_open(json, "sites", '[');
        for (size_t j = 0; j < line->site_count; j++)
            pfa_json_unsigned(json, NULL, line->sites[j]->index);
        pfa_json_close(json, ']');
        if (line->site_count > 1)
            pfa_json_sparse_usage(json, line->usage);
        pfa_json_close(json, '}');
    }
    pfa_json_close(json, ']');
}

/* Pairs of a frame's index and its function as a table has it. */
static void write_brief_names(struct json *json, const struct profalloc_snapshot *snapshot)
{
    pfa_json_open(json, "brief_names", '[');
    for (size_t i = 0; i < snapshot->frame_count; i++) {
        const char *function = snapshot->frames[i]->function;
        if (!function || strlen(function) <= FUNCTION_WIDTH)
            continue;
        char name[FUNCTION_WIDTH * sizeof "\\xff"] = { 0 };
        pfa_write_short_function(&(struct writer){ .buffer = name, .capacity = sizeof name - 1 },
                                 function);
        pfa_json_open(json, NULL, '[');
        pfa_json_unsigned(json, NULL, i);
        pfa_json_string(json, NULL, name);
        pfa_json_close(json, ']');
    }
    pfa_json_close(json, ']');
}

/* Returns the next piece. */
static const char *write_piece(struct writer *out, const char *piece)
{
    write_text(out, piece);
    return piece + strlen(piece) + 1;
}

/* The data is a pair: the snapshot, and what the page takes from the text report's code so that the
 * two agree. */
void pfa_format_html(struct writer *out, const struct profalloc_snapshot *snapshot,
                     struct arena *scratch)
{
    snapshot = pfa_merge_alike_sites(scratch, snapshot);
    const char *page = pfa_inflate(scratch, pfa_packed_page, pfa_packed_page_end);
    if (!page)
        return;
    page = write_piece(out, page);
    write_char(out, '[');
    pfa_format_sparse_json(out, snapshot, scratch);
    struct json json = { .out = out, .follows_value = true };
    pfa_json_open(&json, NULL, '{');
    write_lines(&json, pfa_source_lines(scratch, snapshot));
    write_brief_names(&json, snapshot);
    pfa_json_close(&json, '}');
    write_char(out, ']');
    page = write_piece(out, page);
    if (snapshot->scan || snapshot->host)
        write_text(out, pfa_command_parts.scripts);
    write_piece(out, page);
}
