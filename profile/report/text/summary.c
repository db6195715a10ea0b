/* The start of a report: whose heap it is, what stands out, the totals and what they rest on. */
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/command_parts.h"
#include "profile/report/text/escaping.h"

enum { COMMAND_WIDTH = 48 };

/* Untouched memory is worth a mention at one part in this many of the live bytes. */
enum { NOTABLE_PART = 4 };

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

static void write_totals(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    write_text(out, "Live:       ");
    pfa_write_amount(report, &snapshot->total->live, NULL);
    if (snapshot->mark_time != 0) {
        write_text(out, "\nGrowth:     ");
        pfa_write_amount(report, &snapshot->total->change, NULL);
        SAY(out, " since the mark, ", DURATION(snapshot->time - snapshot->mark_time), " ago");
    }
    if (snapshot->peak_count != 0) {
        SAY(out, "\nPeak:       ", WHOLE(snapshot->total->at_peak.bytes), " bytes (");
        pfa_write_estimate(report, &snapshot->total->at_peak, false);
        SAY(out, ") after ", DURATION(snapshot->peaks[0]->time));
    }
    write_text(out, "\nAllocated:  ");
    pfa_write_amount(report, &snapshot->total->allocated, NULL);
    SAY(out, " at ", UNSIGNED(snapshot->site_count), " site(s)\n");
    if (snapshot->memory->resident != 0)
        write_resident(out, snapshot->memory);
}

static void write_brief_totals(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    const struct profalloc_usage *total = snapshot->total;
    bool is_unknown = !snapshot->is_exact && !snapshot->is_counted && total->live.bytes == 0;
    SAY(report->out, "In use: ", is_unknown ? "none sampled" : HUMAN_SIZE(total->live.bytes), ".");
    if (total->at_peak.bytes > 0)
        SAY(report->out, " Peak: ", HUMAN_SIZE(total->at_peak.bytes), ".");
    if (snapshot->memory->resident != 0)
        SAY(report->out, " Resident (RSS): ", HUMAN_SIZE((double)snapshot->memory->resident), ".");
    write_char(report->out, '\n');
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
    if (pfa_write_unseen_heap(report))
        write_char(out, '\n');
    write_text(out, "profalloc: heap of ");
    pfa_write_cut_name(out, without_folders(snapshot->command), COMMAND_WIDTH);
    SAY(out, " (process ", WHOLE((double)snapshot->process_id), ") after ",
        DURATION(snapshot->time), "\n\n");
    pfa_write_faults(report);
    if (snapshot->host)
        pfa_command_parts.write_host_lines(report);
    pfa_write_findings(report);
    if (snapshot->other_malloc) {
        if (snapshot->memory->resident != 0)
            SAY(out, "Resident (RSS): ", HUMAN_SIZE((double)snapshot->memory->resident), ".\n\n");
        return;
    }
    if (report->is_brief)
        write_brief_totals(report);
    else
        write_totals(report);
    pfa_write_basis(report);
    if (snapshot->scan && snapshot->scan->stopped_seconds > 0)
        SAY(out, "The process was stopped for ", DURATION(snapshot->scan->stopped_seconds),
            " for the scan.\n");
    if (snapshot->is_from_core)
        write_text(out, "A core cannot tell what was resident (RSS), nor the time: its clock stops "
                        "at the last\nthat the profiler saw, so ages can be too low.\n");
    write_char(out, '\n');
}
