/* The first screen of a report. */
#include "profile/report/text/names.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

enum { COMMAND_WIDTH = 48, LARGEST_SITES = 5, GROWING_SITES = 3 };

static double score_growth(const struct profalloc_usage *usage)
{
    return usage->change.bytes >= 1 ? usage->change.bytes : UNRANKED;
}

static const struct site_table largest_sites = {
    .score = pfa_score_live,
    .columns = { COLUMN(SHARE, "Share", live), COLUMN(AMOUNT, "Live bytes", live) },
};

static const struct site_table growing_sites = {
    .score = score_growth,
    .columns = { COLUMN(CHANGE, "Growth", change) },
};

static void write_leaders(struct report *report, const struct site_table *layout, size_t count)
{
    size_t most_rows = report->most_rows;
    report->most_rows = count;
    pfa_write_site_table(report, layout);
    report->most_rows = most_rows;
}

static void write_resident(struct writer *out, const struct profalloc_memory *memory)
{
    SAY(out, "Resident:   ", HUMAN_SIZE((double)memory->resident), " = ",
        HUMAN_SIZE((double)memory->live), " live + ", HUMAN_SIZE((double)memory->rounding),
        " rounding + ", HUMAN_SIZE((double)memory->slab_free), " free in slabs\n");
    SAY(out, "            + ", HUMAN_SIZE((double)memory->cached), " cached + ",
        HUMAN_SIZE((double)memory->metadata), " metadata + ", HUMAN_SIZE((double)memory->outside),
        " outside the allocator\n");
}

static void write_figures(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    write_text(out, "Live:       ");
    pfa_write_amount(report, &snapshot->total->live);
    if (snapshot->mark_time != 0) {
        write_text(out, "\nGrowth:     ");
        pfa_write_amount(report, &snapshot->total->change);
        SAY(out, " since the mark, ", DURATION(snapshot->time - snapshot->mark_time), " ago");
    }
    if (snapshot->peak_count != 0) {
        const struct profalloc_moment *peak = snapshot->peaks[0];
        SAY(out, "\nPeak:       ", WHOLE(peak->bytes), " bytes (", HUMAN_SIZE(peak->bytes),
            ") after ", DURATION(peak->time), report->is_sampled ? "; sampled, it reads high" : "");
    }
    write_text(out, "\nAllocated:  ");
    pfa_write_amount(report, &snapshot->total->allocated);
    SAY(out, " at ", UNSIGNED(snapshot->site_count), " site(s)\n");
}

void pfa_write_summary(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    write_text(out, "profalloc: heap of ");
    pfa_write_cut_name(out, snapshot->command, COMMAND_WIDTH);
    SAY(out, " (process ", WHOLE((double)snapshot->process_id), ") after ",
        DURATION(snapshot->time), "\n");
    pfa_write_basis(report);
    write_char(out, '\n');
    write_figures(report);
    if (snapshot->memory && snapshot->memory->resident != 0)
        write_resident(out, snapshot->memory);
    write_char(out, '\n');
    write_leaders(report, &largest_sites, LARGEST_SITES);
    if (snapshot->mark_time != 0)
        write_leaders(report, &growing_sites, GROWING_SITES);
}
