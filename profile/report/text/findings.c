/* What a report leads with: the few things that stand out in a snapshot, each as a sentence and the
 * source lines behind it. */
#include "profile/report/command_parts.h"
#include "profile/report/text/ranking.h"

/* A peak stands out at this many times the live bytes. A part of RSS, and what is not resident of
 * the heap, do at one part in this many. */
enum { NOTABLE_PEAK = 2, NOTABLE_PART = 4, NOTABLE_UNTOUCHED = 2 };

/* Any process has this much resident beside its live bytes: code, stacks and half-used slabs. */
#define USUAL_OVERHEAD (16 * MIB)

/* No process sets a mark this early. It stands for an earlier run, of which no time is known. */
#define BEFORE_THE_START 1e-6

static size_t rows_for(const struct findings *findings)
{
    return findings->count == 0 ? LEADING_ROWS : OTHER_ROWS;
}

void pfa_end_finding(struct findings *findings)
{
    findings->count++;
    write_char(findings->report->out, '\n');
}

bool pfa_follow_table(struct report *report, const struct profalloc_stack *first)
{
    if (first && report->is_brief && !report->leading_stack) {
        report->leading_stack = first;
        if (first->frame_count != 0 && !first->is_unsampled) {
            write_text(report->out, "  The stack of the first:\n");
            pfa_write_brief_stack(report, first);
        }
    }
    return first != NULL;
}

bool pfa_write_finding_lines(struct findings *findings, const char *caption, const char *heading,
                             size_t measure)
{
    struct line_table table = { caption, heading, measure, false };
    return pfa_follow_table(findings->report,
                            pfa_write_line_table(findings->report, table, rows_for(findings)));
}

/* The heap's share is what the allocator has resident, so that the two add up. */
static void write_resident_growth(struct report *report)
{
    const struct profalloc_memory *now = report->snapshot->memory,
                                  *then = report->snapshot->memory_at_mark;
    if (!then || then->resident == 0 || now->resident == 0)
        return;
    double change = (double)now->resident - (double)then->resident;
    double outside = (double)now->outside - (double)then->outside;
    if (change == 0) {
        SAY(report->out, "RSS stayed at ", HUMAN_SIZE((double)now->resident), ".\n");
        return;
    }
    SAY(report->out, change > 0 ? "RSS grew by " : "RSS shrank by ",
        HUMAN_SIZE(__builtin_fabs(change)), ", from ", HUMAN_SIZE((double)then->resident), " to ",
        HUMAN_SIZE((double)now->resident), ": ", change - outside > 0 ? "+" : "",
        HUMAN_SIZE(change - outside), " in the heap, ", outside > 0 ? "+" : "", HUMAN_SIZE(outside),
        " outside it.\n");
}

static void write_growth(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct profalloc_amount change = snapshot->total->change;
    bool has_shrunk = change.bytes < 0;
    change.bytes = __builtin_fabs(change.bytes);
    write_resident_growth(report);
    if (change.bytes > change.bytes_margin) {
        write_text(report->out, has_shrunk ? "The heap shrank by " : "The heap grew by ");
        pfa_write_estimate(report, &change, true);
    } else if (change.bytes_margin > 0) {
        SAY(report->out, "The samples cannot tell whether the heap grew: it changed by ",
            has_shrunk ? "-" : "+");
        pfa_write_estimate(report, &change, true);
    } else {
        write_text(report->out, report->is_sampled && !snapshot->is_counted
                                    ? "The samples show no growth"
                                    : "The heap kept its size");
    }
    if (snapshot->mark_time < BEFORE_THE_START)
        write_text(report->out, " since the earlier run.\n");
    else
        SAY(report->out, " in the last ", DURATION(snapshot->time - snapshot->mark_time), ".\n");
    pfa_write_finding_lines(findings, "The lines that grew:", "Growth", MEASURE(change));
    pfa_end_finding(findings);
}

static bool stands_out_in_rss(const struct profalloc_snapshot *snapshot, double bytes)
{
    double resident = (double)snapshot->memory->resident;
    return resident != 0 && bytes > USUAL_OVERHEAD && bytes * NOTABLE_PART > resident;
}

static void write_part_of_rss(struct report *report, uint64_t bytes)
{
    SAY(report->out, HUMAN_SIZE((double)bytes), " of the ",
        HUMAN_SIZE((double)report->snapshot->memory->resident), " resident (RSS) is ");
}

static void write_fragmentation(struct findings *findings)
{
    struct report *report = findings->report;
    write_part_of_rss(report, report->snapshot->memory->slab_free);
    write_text(report->out, "free, but cannot go back to the system:\n"
                            "a few live allocations are scattered through it. ");
    if (!pfa_write_finding_lines(findings, "Their lines:", "Keeps", MEASURE(pinned)))
        write_text(report->out, "None was sampled.\n");
    pfa_end_finding(findings);
}

static void write_outside(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_memory *memory = report->snapshot->memory;
    write_part_of_rss(report, memory->outside);
    write_text(report->out, "not from malloc");
    if (pfa_is_outside_split(memory))
        SAY(report->out, ": ", HUMAN_SIZE((double)memory->anonymous), " of anonymous mappings,\n",
            HUMAN_SIZE((double)memory->files), " of code and files, ",
            HUMAN_SIZE((double)memory->stacks), " of stacks and ",
            HUMAN_SIZE((double)memory->shared), " of shared memory");
    write_text(report->out, ".\n");
    pfa_follow_table(report, pfa_write_mapping_table(report, rows_for(findings)));
    pfa_end_finding(findings);
}

static void write_peak(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_snapshot *snapshot = report->snapshot;
    write_text(report->out, "The heap peaked at ");
    pfa_write_estimate(report, &snapshot->total->at_peak, false);
    if (snapshot->peak_count != 0)
        SAY(report->out, " after ", DURATION(snapshot->peaks[0]->time));
    write_text(report->out, "; most of that has been freed.\n");
    pfa_write_finding_lines(findings, "The lines that held it then:", "At peak", MEASURE(at_peak));
    pfa_end_finding(findings);
}

static void write_live(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_amount *live = &report->snapshot->total->live;
    double untouched = report->snapshot->total->untouched;
    if (pfa_score_amount(live) < 0) {
        write_text(report->out, report->snapshot->is_exact || report->snapshot->is_counted
                                    ? "Nothing is in use.\n"
                                    : "Nothing that is in use was sampled.\n");
    } else if (live->bytes_margin > live->bytes) {
        SAY(report->out, "Too little is in use for the samples to measure: at most ",
            HUMAN_SIZE(live->bytes + live->bytes_margin), ".\n");
        pfa_write_finding_lines(findings, "The lines that were sampled:", "In use", MEASURE(live));
    } else if (untouched > live->bytes / NOTABLE_UNTOUCHED && untouched > USUAL_OVERHEAD) {
        SAY(report->out, HUMAN_SIZE(pfa_measure(report->snapshot->total, RESIDENT).bytes),
            " is resident of the ");
        pfa_write_estimate(report, live, false);
        write_text(report->out, " in use: the rest was never written, or is swapped out.\n");
        pfa_write_finding_lines(findings, "The lines that allocated it:", "Resident", RESIDENT);
    } else {
        pfa_write_estimate(report, live, false);
        write_text(report->out, " is in use (live): allocated, and not freed.\n");
        if (!pfa_write_finding_lines(findings, "The lines that allocated it:", "In use",
                                     MEASURE(live)))
            write_text(report->out, "None of it was sampled, so its lines are not known.\n");
    }
    pfa_end_finding(findings);
}

bool pfa_has_peak_passed(const struct profalloc_snapshot *snapshot)
{
    return snapshot->total->at_peak.bytes > NOTABLE_PEAK * snapshot->total->live.bytes;
}

/* What the user asked for comes first, and then whatever accounts for most memory. */
void pfa_write_findings(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct findings findings = { .report = report };
    double outside = (double)snapshot->memory->outside;
    bool is_outside_notable = stands_out_in_rss(snapshot, outside);
    bool is_outside_largest =
        outside > GREATER(snapshot->total->at_peak.bytes, snapshot->total->live.bytes);
    if (snapshot->other_malloc) {
        pfa_follow_table(report, pfa_write_mapping_table(report, LEADING_ROWS));
        return;
    }
    if (snapshot->scan)
        pfa_command_parts.write_scan_findings(&findings);
    if (snapshot->mark_time != 0)
        write_growth(&findings);
    if (is_outside_notable && is_outside_largest)
        write_outside(&findings);
    if (stands_out_in_rss(snapshot, (double)snapshot->memory->slab_free) &&
        (double)snapshot->memory->slab_free > snapshot->total->live.bytes)
        write_fragmentation(&findings);
    if (pfa_has_peak_passed(snapshot))
        write_peak(&findings);
    if (!snapshot->scan && (findings.count == 0 || pfa_score_amount(&snapshot->total->live) >= 0))
        write_live(&findings);
    if (is_outside_notable && !is_outside_largest)
        write_outside(&findings);
}
