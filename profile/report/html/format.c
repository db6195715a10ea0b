/* The .html format: the files under page/ and scripts/, embedded here, around a snapshot's data. */
#include "profile/report/html/data.h"

#define FILE_TEXT(path) ".incbin \"profile/report/html/" path "\"\n"
#define TEXT(text) ".ascii \"" text "\\n\"\n"

/* Defines `name` as a string. The assembler finds the files from the root of the repository. */
#define EMBED(name, pieces)                                                                  \
    extern INTERNAL const char(name)[];                                                      \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" pieces \
            ".byte 0\n.popsection")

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
      FILE_TEXT("scripts/data/scan.js")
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
      FILE_TEXT("scripts/sections/timeline.js")
      FILE_TEXT("scripts/sections/moment.js")
      FILE_TEXT("scripts/sections/sites.js")
      FILE_TEXT("scripts/sections/holders.js")
      FILE_TEXT("scripts/sections/owners.js")
      FILE_TEXT("scripts/sections/histogram.js")
      FILE_TEXT("scripts/sections/memory.js")
      FILE_TEXT("scripts/sections/modules.js")
      FILE_TEXT("scripts/main.js")
      TEXT("</script></body></html>"));
// clang-format on

void pfa_format_html(struct writer *out, const struct profalloc_snapshot *snapshot,
                     struct arena *scratch)
{
    write_text(out, pfa_html_before_data);
    pfa_html_write_data(out, snapshot, scratch);
    write_text(out, pfa_html_after_data);
}
