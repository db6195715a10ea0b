/* What a scan found to be out of reach: the totals, and the sites in LeakSanitizer's shapes. */
#include "profile/command/rendering/rendering.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/table.h"

void pfa_write_chunks(struct writer *out, const char *before, struct chunk_count count,
                      const char *after)
{
    SAY(out, before, UNSIGNED(count.bytes), " usable bytes (", HUMAN_SIZE((double)count.bytes),
        ") in ", UNSIGNED(count.chunks), " chunk(s)", after);
}

static uint64_t unmatched_bytes(const struct profalloc_scan *scan)
{
    return scan->perhaps_ignored_bytes + scan->perhaps_not_ignored_bytes;
}

const char *pfa_leak_qualifier(const struct profalloc_scan *scan)
{
    if (scan->unseen)
        return "perhaps";
    if (unmatched_bytes(scan) != 0)
        return "about";
    return scan->has_cleared_chunks ? "exactly" : "at least";
}

void pfa_write_scan_limits(struct writer *out, const struct profalloc_scan *scan)
{
    if (scan->unseen && scan->unreachable.chunks != 0) {
        write_text(out, "These may be no leaks: the scan could not see ");
        pfa_write_name(out, scan->unseen);
        write_text(out, ".\n");
    }
    if (scan->ignored.chunks != 0) {
        write_text(out, "Set aside as ignored: ");
        pfa_write_chunks(out, unmatched_bytes(scan) != 0 ? "about " : "", scan->ignored, ".\n");
    }
    if (unmatched_bytes(scan) != 0)
        SAY(out, HUMAN_SIZE((double)unmatched_bytes(scan)),
            " of these chunks have no stack for a rule to match; profile with --rate 1.\n");
}

void write_leak_cycles(struct report *report, size_t most_rows)
{
    const struct profalloc_scan *scan = report->snapshot->scan;
    if (scan->cycle_count == 0)
        return;
    write_text(report->out,
               "Leaked in cycles, whose chunks point to each other, with all that they hold:\n");
    struct table table = { .report = report };
    CELL(&table, "Leaked");
    CELL(&table, "Share");
    CELL(&table, "Cycles");
    pfa_end_row(&table, "Links");
    for (size_t i = 0; i < LESSER(scan->cycle_count, most_rows); i++) {
        const struct leak_cycle *cycle = scan->cycles[i];
        CELL(&table, HUMAN_SIZE((double)cycle->leaked.bytes));
        pfa_add_share(&table, (double)cycle->leaked.bytes, (double)scan->unreachable.bytes);
        CELL(&table, UNSIGNED(cycle->count));
        write_text(&report->draft, cycle->is_guess ? "probably " : "");
        pfa_write_name(&report->draft, cycle->path);
        pfa_end_row(&table, "");
    }
    pfa_write_table(&table);
}

static void write_sites(struct report *report, const char *kind, size_t measure)
{
    struct layout layout = { .columns = { { COLUMN_AMOUNT, kind, measure } } };
    struct leaders leaders =
        pfa_choose_leaders(report, pfa_site_rows(report), &layout, report->most_rows);
    for (size_t i = 0; i < leaders.count + (leaders.other_count != 0); i++) {
        const struct profalloc_site *site = i < leaders.count ? leaders.items[i] : NULL;
        struct profalloc_amount amount = pfa_measure(site ? site->usage : &leaders.others, measure);
        SAY(report->out, kind, " leak of ");
        struct profalloc_amount total = pfa_measure(report->snapshot->total, measure);
        pfa_write_amount(report, &amount, &total);
        write_text(report->out, " at ");
        if (site) {
            pfa_write_site_name(report, report->out, site);
            write_char(report->out, '\n');
            pfa_write_site_stack(report, site);
        } else {
            SAY(report->out, UNSIGNED(leaders.other_count), " other site(s)\n\n");
        }
    }
}

void pfa_write_leaks_section(struct report *report)
{
    const struct profalloc_scan *scan = report->snapshot->scan;
    struct writer *out = report->out;
    if (!scan || scan->unreachable.chunks == 0)
        return;
    struct chunk_count all = scan->unreachable, direct = scan->directly_unreachable,
                       indirect = { all.bytes - direct.bytes, all.chunks - direct.chunks };
    pfa_write_title(report, "Leaks");
    pfa_write_chunks(out, "Leaked:     ", all, ", which the program cannot reach\n");
    pfa_write_chunks(out, "Directly:   ", direct, "; fix these first\n");
    pfa_write_chunks(out, "Indirectly: ", indirect, ", which only leaked chunks point to\n");
    if (!scan->has_cleared_chunks)
        write_text(out, "Stale pointers in reused chunks can hide more; "
                        "profalloc run --leaks finds those too.\n");
    write_text(out, "Usable bytes are rounded up to size classes. "
                    "Sites count the bytes that were asked for.\n\n");
    write_leak_cycles(report, report->most_rows);
    write_text(out, scan->cycle_count != 0 ? "\n" : "");
    write_sites(report, "Direct", MEASURE(directly_unreachable));
    write_sites(report, "Indirect", INDIRECT_LEAK);
}
