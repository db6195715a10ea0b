/* The first screen of a report. */
#include "profile/report/text/names.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

enum { COMMAND_WIDTH = 48, LARGEST_SITES = 5, OTHER_SITES = 3 };

/* What is worth a place on the screen: a peak this many times the live bytes, and pinned or
 * untouched memory of one part in this many. */
enum { NOTABLE_PEAK = 2, NOTABLE_PART = 4 };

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

static const struct site_table peak_holders = {
    .score = pfa_score_at_peak,
    .columns = { COLUMN(SHARE, "Share", at_peak), COLUMN(HELD, "At peak", at_peak) },
};

static void write_leaders(struct report *report, const struct site_table *layout, size_t count)
{
    size_t most_rows = report->most_rows;
    report->most_rows = LESSER(count, most_rows);
    pfa_write_site_table(report, layout);
    report->most_rows = most_rows;
}

static void write_resident(struct writer *out, const struct profalloc_memory *memory)
{
    SAY(out, "Resident:   ", HUMAN_SIZE((double)memory->resident), " = ",
        HUMAN_SIZE((double)memory->live), " live");
    if (memory->untouched > memory->live / NOTABLE_PART)
        SAY(out, " (", HUMAN_SIZE((double)memory->untouched), " more is not resident)");
    SAY(out, " + ", HUMAN_SIZE((double)memory->rounding), " rounding\n            + ",
        HUMAN_SIZE((double)memory->slab_free), " free in slabs + ",
        HUMAN_SIZE((double)memory->cached), " cached + ", HUMAN_SIZE((double)memory->metadata),
        " metadata + ", HUMAN_SIZE((double)memory->outside), " outside\n");
}

static void write_worst_pinner(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    if (snapshot->total->pinned.bytes * NOTABLE_PART <= (double)snapshot->memory->resident)
        return;
    struct ranking pinners = pfa_rank_sites(report, pfa_score_pinned);
    if (pfa_sort_ranking(report, &pinners) == 0)
        return;
    write_text(report->out, "Fragmented: most by the survivors of ");
    pfa_write_site_name(report, report->out, pfa_ranked_item(&pinners, 0));
    write_char(report->out, '\n');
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

/* Of a long command, so that the program's own name survives the cut. */
static const char *without_folders(const char *command)
{
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    return slash && strlen(command) > COMMAND_WIDTH ? slash + 1 : command;
}

void pfa_write_summary(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    write_text(out, "profalloc: heap of ");
    pfa_write_cut_name(out, without_folders(snapshot->command), COMMAND_WIDTH);
    SAY(out, " (process ", WHOLE((double)snapshot->process_id), ") after ",
        DURATION(snapshot->time), "\n");
    pfa_write_basis(report);
    write_char(out, '\n');
    write_figures(report);
    if (snapshot->memory->resident != 0) {
        write_resident(out, snapshot->memory);
        write_worst_pinner(report);
    }
    write_char(out, '\n');
    write_leaders(report, &largest_sites, LARGEST_SITES);
    if (snapshot->mark_time != 0)
        write_leaders(report, &growing_sites, OTHER_SITES);
    else if (snapshot->total->at_peak.bytes > NOTABLE_PEAK * snapshot->total->live.bytes)
        write_leaders(report, &peak_holders, OTHER_SITES);
}
