/* The .html format: the files under page/ and scripts/, embedded here, around a snapshot's data. */
#include "profile/report/command_parts.h"
#include "profile/report/formats.h"
#include "profile/report/json_writer.h"
#include "profile/report/rows.h"
#include "profile/report/text/escaping.h"

// clang-format off
EMBED(pfa_html_before_data,
      FILE_TEXT("page/head.html")
      TEXT("<style>")
      FILE_TEXT("page/theme.css")
      FILE_TEXT("page/layout.css")
      FILE_TEXT("page/charts.css")
      FILE_TEXT("page/tables.css")
      TEXT("</style>")
      FILE_TEXT("page/body.html")
      TEXT("<script id='snapshot' type='application/json'>"));

/* The scripts share one scope. main.js starts the page, so it comes last. */
EMBED(pfa_html_after_data,
      TEXT("</script>")
      TEXT("<script>'use strict';")
      FILE_TEXT("scripts/words.js")
      FILE_TEXT("scripts/data/routines.js")
      FILE_TEXT("scripts/data/snapshot.js")
      FILE_TEXT("scripts/data/sums.js")
      FILE_TEXT("scripts/dom.js")
      FILE_TEXT("scripts/state/store.js")
      FILE_TEXT("scripts/state/views.js")
      FILE_TEXT("scripts/state/scope.js")
      FILE_TEXT("scripts/tables/table.js")
      FILE_TEXT("scripts/tables/labels.js")
      FILE_TEXT("scripts/tables/columns.js")
      FILE_TEXT("scripts/tables/details.js")
      FILE_TEXT("scripts/flame/tree.js")
      FILE_TEXT("scripts/flame/search.js")
      FILE_TEXT("scripts/flame/canvas.js")
      FILE_TEXT("scripts/flame/captions.js")
      FILE_TEXT("scripts/flame/graph.js")
      FILE_TEXT("scripts/controls.js")
      FILE_TEXT("scripts/sections/summary.js")
      FILE_TEXT("scripts/sections/faults.js")
      FILE_TEXT("scripts/sections/timeline.js")
      FILE_TEXT("scripts/sections/moment.js")
      FILE_TEXT("scripts/sections/sites.js")
      FILE_TEXT("scripts/sections/owners.js")
      FILE_TEXT("scripts/sections/histogram.js")
      FILE_TEXT("scripts/sections/memory.js")
      FILE_TEXT("scripts/sections/modules.js"));

EMBED(pfa_html_end,
      FILE_TEXT("scripts/main.js")
      TEXT("</script></body></html>"));
// clang-format on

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

/* The data is a pair: the snapshot, and what the page takes from the text report's code so that the
 * two agree. */
void pfa_format_html(struct writer *out, const struct profalloc_snapshot *snapshot,
                     struct arena *scratch)
{
    snapshot = pfa_merge_alike_sites(scratch, snapshot);
    write_text(out, pfa_html_before_data);
    write_char(out, '[');
    pfa_format_sparse_json(out, snapshot, scratch);
    struct json json = { .out = out, .follows_value = true };
    pfa_json_open(&json, NULL, '{');
    write_lines(&json, pfa_source_lines(scratch, snapshot));
    write_brief_names(&json, snapshot);
    pfa_json_close(&json, '}');
    write_char(out, ']');
    write_text(out, pfa_html_after_data);
    if (snapshot->scan || snapshot->host)
        write_text(out, pfa_command_parts.scripts);
    write_text(out, pfa_html_end);
}
