/* What a report leads with: the few things that stand out in a snapshot, each as a sentence and the
 * source lines behind it. */
#include "profile/inspect/snapshot/scan.h"
#include "profile/inspect/symbols/heading.h"
#include "profile/report/text/lines.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/stack.h"

enum { LEADING_ROWS = 5, OTHER_ROWS = 3, SHOWN_CALLERS = 4 };

/* A peak stands out at this many times the live bytes, and a part of RSS at one in this many. */
enum { NOTABLE_PEAK = 2, NOTABLE_PART = 4 };

/* Any process has this much resident beside its live bytes: code, stacks and half-used slabs. */
#define USUAL_OVERHEAD (16 * MIB)

/* No process sets a mark this early. It stands for an earlier run, of which no time is known. */
#define BEFORE_THE_START 1e-6

struct findings {
    struct report *report;
    size_t count; /* written so far */
};

static size_t rows_for(const struct findings *findings)
{
    return findings->count == 0 ? LEADING_ROWS : OTHER_ROWS;
}

static void end_finding(struct findings *findings)
{
    findings->count++;
    write_char(findings->report->out, '\n');
}

/* Only the program's own: the standard library's frames are seldom the ones to read. */
static void write_callers(struct writer *out, const struct profalloc_stack *stack)
{
    size_t shown = 0;
    for (size_t i = pfa_origin_number(stack) + 1; i < stack->frame_count && shown < SHOWN_CALLERS;
         i++) {
        const char *callee = stack->frames[i - 1]->function;
        if (callee && strcmp(callee, "main") == 0)
            break;
        if (pfa_is_standard_frame(stack->frames[i]))
            continue;
        write_text(out,
                   shown++ == 0 ? "  The first is called from " : "                      from ");
        pfa_write_short_frame(out, stack->frames[i]);
        write_char(out, '\n');
    }
}

/* Returns false if there is no row to show. */
static bool write_lines(struct findings *findings, struct line_table layout)
{
    struct report *report = findings->report;
    const struct profalloc_site *first = pfa_write_line_table(report, &layout, rows_for(findings));
    if (first && report->is_brief && findings->count == 0) {
        report->leading_stack = first->stack;
        write_callers(report->out, first->stack);
    }
    return first != NULL;
}

static void write_leaks(struct findings *findings, const struct profalloc_scan *scan)
{
    struct writer *out = findings->report->out;
    if (scan->unreachable.chunks == 0) {
        write_text(out, "No leak was found: the program can still reach all that it has in use.\n");
        return;
    }
    SAY(out, HUMAN_SIZE((double)scan->unreachable.bytes),
        " leaked: the program has lost every pointer to ", UNSIGNED(scan->unreachable.chunks),
        " allocation(s),\nexactly ", UNSIGNED(scan->unreachable.bytes), " usable bytes. ");
    if (findings->report->snapshot->total->unreachable.samples == 0)
        write_text(out, "None was sampled, so their lines are not known.\n");
    else if (!write_lines(findings, (struct line_table){ "The lines that allocated them:", "Leaked",
                                                         pfa_measure_direct_leak }))
        write_text(out, "None that leaked directly was sampled.\n");
    findings->count++;
    write_lines(findings, (struct line_table){
                              "Leaked indirectly, as only leaked memory points to it:", "Leaked",
                              pfa_measure_indirect_leak });
    end_finding(findings);
}

static void write_holders(struct findings *findings, const struct profalloc_scan *scan)
{
    if (scan->holder_count != 0) {
        SAY(findings->report->out, HUMAN_SIZE((double)(scan->live.bytes - scan->unreachable.bytes)),
            " can be reached. What holds on to it:\n");
        pfa_write_holder_table(findings->report, LEADING_ROWS);
    }
    if (scan->holder_count != 0 || scan->unreachable.chunks == 0)
        end_finding(findings);
}

static void write_growth(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct profalloc_amount change = snapshot->total->change;
    bool has_shrunk = change.bytes < 0;
    change.bytes = __builtin_fabs(change.bytes);
    if (change.bytes > change.bytes_margin) {
        write_text(report->out, has_shrunk ? "The heap shrank by " : "The heap grew by ");
        pfa_write_estimate(report, &change);
    } else if (change.bytes_margin > 0) {
        SAY(report->out, "The samples cannot tell whether the heap grew: it changed by ",
            has_shrunk ? "-" : "+");
        pfa_write_estimate(report, &change);
    } else {
        write_text(report->out,
                   report->is_sampled ? "The samples show no growth" : "The heap kept its size");
    }
    if (snapshot->mark_time < BEFORE_THE_START)
        write_text(report->out, " since the earlier run.\n");
    else
        SAY(report->out, " in the last ", DURATION(snapshot->time - snapshot->mark_time), ".\n");
    write_lines(findings,
                (struct line_table){ "The lines that grew:", "Growth", pfa_measure_change });
    end_finding(findings);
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
    if (!write_lines(findings, (struct line_table){ "Their lines:", "Keeps", pfa_measure_pinned }))
        write_text(report->out, "None was sampled.\n");
    end_finding(findings);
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
    pfa_write_mapping_table(report, rows_for(findings));
    end_finding(findings);
}

static void write_peak(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_snapshot *snapshot = report->snapshot;
    write_text(report->out, "The heap peaked at ");
    pfa_write_estimate(report, &snapshot->total->at_peak);
    if (snapshot->peak_count != 0)
        SAY(report->out, " after ", DURATION(snapshot->peaks[0]->time));
    write_text(report->out, "; most of that has been freed.\n");
    write_lines(findings, (struct line_table){ "The lines that held it then:", "At peak",
                                               pfa_measure_at_peak });
    end_finding(findings);
}

static void write_live(struct findings *findings)
{
    struct report *report = findings->report;
    const struct profalloc_amount *live = &report->snapshot->total->live;
    if (pfa_score_amount(live) < 0) {
        write_text(report->out, report->snapshot->is_exact
                                    ? "Nothing is in use.\n"
                                    : "Nothing that is in use was sampled.\n");
    } else if (live->bytes_margin > live->bytes) {
        SAY(report->out, "Too little is in use for the samples to measure: at most ",
            HUMAN_SIZE(live->bytes + live->bytes_margin), ".\n");
        write_lines(findings, (struct line_table){ "The lines that were sampled:", "In use",
                                                   pfa_measure_live });
    } else {
        pfa_write_estimate(report, live);
        write_text(report->out, " is in use (live): allocated, and not freed.\n");
        if (!write_lines(findings, (struct line_table){ "The lines that allocated it:", "In use",
                                                        pfa_measure_live }))
            write_text(report->out, "None of it was sampled, so its lines are not known.\n");
    }
    end_finding(findings);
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
    if (snapshot->scan) {
        write_leaks(&findings, snapshot->scan);
        write_holders(&findings, snapshot->scan);
    }
    if (snapshot->mark_time != 0)
        write_growth(&findings);
    if (is_outside_notable && is_outside_largest)
        write_outside(&findings);
    if (stands_out_in_rss(snapshot, (double)snapshot->memory->slab_free) &&
        (double)snapshot->memory->slab_free > snapshot->total->live.bytes)
        write_fragmentation(&findings);
    if (pfa_has_peak_passed(snapshot))
        write_peak(&findings);
    if (!snapshot->scan && (findings.count == 0 || pfa_score_live(snapshot->total) >= 0))
        write_live(&findings);
    if (is_outside_notable && !is_outside_largest)
        write_outside(&findings);
}
