/* What a report leads with after a scan: the leaks, and who holds the rest. */
#include "profile/command/rendering/rendering.h"
#include "profile/report/rows.h"

/* Whether a twentieth of the heap or more has only holders that may not be real. */
static bool is_much_in_doubt(const struct profalloc_scan *scan)
{
    for (size_t i = 0; i < scan->holder_count; i++) {
        const struct holder *holder = scan->holders[i];
        if (strcmp(holder->kind, "doubtful") == 0 && holder->retained >= scan->live.bytes / 20)
            return true;
    }
    return false;
}

static void write_leaks(struct findings *findings, const struct profalloc_scan *scan)
{
    struct report *report = findings->report;
    const struct profalloc_amount *requested = &report->snapshot->total->unreachable;
    if (scan->unreachable.chunks == 0) {
        write_text(
            report->out,
            scan->ignored.chunks != 0 ? "No leak was found but those that were ignored.\n"
            : !scan->has_cleared_chunks && is_much_in_doubt(scan)
                ? "No leak was found for certain, but a doubtful holder below may hide some.\n"
                : "No leak was found: the program can still reach all that it has in use.\n");
        pfa_write_scan_limits(report->out, scan);
        return;
    }
    /* The lines add up to the bytes that were asked for, where those are known. */
    SAY(report->out,
        HUMAN_SIZE(requested->count > 0 ? requested->bytes : (double)scan->unreachable.bytes),
        " leaked: the program has lost every pointer to ", UNSIGNED(scan->unreachable.chunks),
        " allocation(s),\n", pfa_leak_qualifier(scan), " ", UNSIGNED(scan->unreachable.bytes),
        " usable bytes.\n");
    pfa_write_scan_limits(report->out, scan);
    if (!pfa_write_finding_lines(findings, "The lines that allocated them:", "Leaked",
                                 MEASURE(directly_unreachable)))
        write_text(report->out, requested->count > 0
                                    ? "None that leaked directly was sampled.\n"
                                    : "None was sampled, so their lines are not known.\n");
    findings->count++;
    pfa_write_finding_lines(findings,
                            "Leaked indirectly, as only leaked memory points to it:", "Leaked",
                            INDIRECT_LEAK);
    write_leak_cycles(report, LEADING_ROWS);
    pfa_end_finding(findings);
}

static void write_holders(struct findings *findings, const struct profalloc_scan *scan)
{
    if (scan->holder_count != 0) {
        SAY(findings->report->out, HUMAN_SIZE((double)(scan->live.bytes - scan->unreachable.bytes)),
            " can be reached. What holds on to it:\n");
        pfa_follow_table(findings->report, pfa_write_holder_table(findings->report, LEADING_ROWS));
    }
    if (scan->holder_count != 0 || scan->unreachable.chunks == 0)
        pfa_end_finding(findings);
}

void write_scan_findings(struct findings *findings)
{
    write_leaks(findings, findings->report->snapshot->scan);
    write_holders(findings, findings->report->snapshot->scan);
}
