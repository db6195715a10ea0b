/* What a scan found to be out of reach: the exact total, and the sites in LeakSanitizer's shapes.
 */
#include "profile/inspect/snapshot/scan.h"
#include "profile/report/text/lines.h"
#include "profile/report/text/sections.h"

static void write_chunks(struct writer *out, struct chunk_count count)
{
    SAY(out, UNSIGNED(count.bytes), " usable bytes (", HUMAN_SIZE((double)count.bytes), ") in ",
        UNSIGNED(count.chunks), " chunk(s)");
}

static void write_sites(struct report *report, const char *kind, measure_function *measure)
{
    struct ranking ranking = { 0 };
    for (size_t i = 0; i < report->snapshot->site_count; i++) {
        const struct profalloc_site *site = report->snapshot->sites[i];
        struct profalloc_amount amount = measure(site->usage);
        pfa_rank(report, &ranking, site, pfa_score_amount(&amount));
    }
    size_t shown = pfa_sort_ranking(report, &ranking);
    for (size_t i = 0; i < shown; i++) {
        const struct profalloc_site *site = pfa_ranked_item(&ranking, i);
        struct profalloc_amount amount = measure(site->usage);
        SAY(report->out, kind, " leak of ");
        pfa_write_amount(report, &amount);
        write_text(report->out, " at ");
        pfa_write_site_name(report, report->out, site);
        write_char(report->out, '\n');
        pfa_write_site_stack(report, site);
    }
    pfa_write_left_out(report, shown, ranking.entries.count, "site(s)");
    if (shown < ranking.entries.count)
        write_char(report->out, '\n');
}

void pfa_write_leaks_section(struct report *report)
{
    const struct profalloc_scan *scan = report->snapshot->scan;
    struct writer *out = report->out;
    if (!scan || scan->unreachable.chunks == 0)
        return;
    struct chunk_count all = scan->unreachable, direct = scan->directly_unreachable;
    pfa_write_title(report, "Leaks");
    write_text(out, "Leaked:     ");
    write_chunks(out, all);
    write_text(out, ", which the program cannot reach\nDirectly:   ");
    write_chunks(out, direct);
    write_text(out, "; fix these first\nIndirectly: ");
    write_chunks(out, (struct chunk_count){ all.bytes - direct.bytes, all.chunks - direct.chunks });
    write_text(out, ", which only leaked chunks point to\n"
                    "These totals are exact. Sites count the bytes that were asked for.\n\n");
    write_sites(report, "Direct", pfa_measure_direct_leak);
    write_sites(report, "Indirect", pfa_measure_indirect_leak);
}
