/* The short report: the findings, the totals, and the commands that tell more. */
#include "profile/report/formats.h"

#include "profile/inspect/snapshot/command_results.h"
#include "profile/inspect/snapshot/faults.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/stack.h"

enum { MOST_ROWS = 5, PURPOSE_WIDTH = 30 };

/* Writes one word for the shell. */
static void write_word(struct writer *out, const char *word, size_t length)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+./:,@";
    const char *quote = length != 0 && strspn(word, plain) >= length ? "" : "'";
    write_text(out, quote);
    for (const char *end = word + length; word < end;) {
        const char *mark = memchr(word, '\'', (size_t)(end - word));
        pfa_write_part_of_name(out, word, mark ? mark : end);
        write_text(out, mark ? "'\\''" : "");
        word = mark ? mark + 1 : end;
    }
    write_text(out, quote);
}

/* `value` belongs to the last of the flags, and may be NULL. */
static void offer_with(struct writer *out, struct report_source source, const char *purpose,
                       const char *flags, const char *value)
{
    bool is_run = source.kind == REPORT_OF_RUN;
    SAY(out, "  ", purpose);
    for (size_t column = strlen(purpose); column < PURPOSE_WIDTH; column++)
        write_char(out, ' ');
    write_text(out, is_run ? "profalloc run" : "profalloc report ");
    if (source.kind == REPORT_OF_PROCESS && source.name[strspn(source.name, "0123456789 ")] == '\0')
        write_text(out, source.name); /* one id or several */
    else if (!is_run)
        write_word(out, source.name, strlen(source.name));
    SAY(out, " ", flags, value ? " " : "");
    if (value)
        write_word(out, value, strlen(value));
    if (is_run) {
        /* A snapshot does not say where one argument ends and the next begins. */
        size_t length = strcspn(source.name, " ");
        write_text(out, " -- ");
        write_word(out, source.name, length);
        write_text(out, source.name[length] ? " ..." : "");
    }
    write_char(out, '\n');
}

static void offer(struct writer *out, struct report_source source, const char *purpose,
                  const char *flags)
{
    offer_with(out, source, purpose, flags, NULL);
}

/* The first row's function, if it is named like a wrapper of malloc and has a caller. */
static const char *likely_wrapper(const struct profalloc_stack *stack)
{
    if (!stack || pfa_origin_number(stack) + 1 >= stack->frame_count)
        return NULL;
    const char *function = pfa_origin_of(stack)->function;
    const char *word = function ? strstr(function, "lloc") : NULL;
    return word && word < function + strcspn(function, "<(") ? function : NULL;
}

/* A scan takes one process, which in a sum need not be the largest. */
static void offer_scan_for_fault(struct writer *out, struct report_source source,
                                 const struct profalloc_guards *guards)
{
    for (size_t i = 0; i < count_faults(guards); i++) {
        const struct fault *fault = guards->faults[i];
        if (!fault->events[FREED])
            continue;
        struct figure process = pfa_figure_whole((double)fault->process_id);
        bool is_run = source.kind == REPORT_OF_RUN;
        source.name = source.kind == REPORT_OF_PROCESS ? process.text : source.name;
        offer_with(out, source, "What points to the block?", is_run ? "--leaks --guard" : "--leaks",
                   is_run ? guards->mode : NULL);
        return;
    }
}

static void write_next_steps(struct report *report, struct report_source source)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    const struct profalloc_scan *scan = snapshot->scan;
    struct writer *out = report->out;
    bool could_scan =
        !scan && source.kind != REPORT_OF_FILE && source.kind != REPORT_OF_RUN_WITHOUT_EXIT;
    if (source.kind == REPORT_OF_RUN_WITHOUT_EXIT)
        source.kind = REPORT_OF_RUN;
    bool is_run = source.kind == REPORT_OF_RUN;
    bool are_leaks_unsampled =
        scan && scan->unreachable.chunks != 0 && snapshot->total->unreachable.samples == 0;
    bool is_live_unsampled = !scan && report->is_sampled && !snapshot->is_counted &&
                             snapshot->total->live.samples == 0 && !pfa_has_peak_passed(snapshot);
    write_text(out, "Next:\n");
    if (could_scan)
        offer_scan_for_fault(out, source, snapshot->guards);
    if (snapshot->host && snapshot->host->are_descendants && source.kind == REPORT_OF_PROCESS)
        SAY(out, "  Which descendant?             profalloc top ",
            WHOLE((double)snapshot->process_id), "\n");
    if (report->unnamed_modules.count != 0 && !is_run)
        offer(out, source, "Name the functions", "--debug-dir DIR");
    const char *wrapper = likely_wrapper(report->leading_stack);
    if (wrapper)
        offer_with(out, source, "Is the first row a wrapper?",
                   scan && source.kind != REPORT_OF_FILE ? "--leaks --wrapper" : "--wrapper",
                   wrapper);
    if (is_run && (are_leaks_unsampled || is_live_unsampled || report->has_unsampled_lead))
        offer(out, source, "Record every allocation", scan ? "--rate 1 --leaks" : "--rate 1");
    if (snapshot->mark_time == 0 && source.kind == REPORT_OF_PROCESS)
        offer(out, source, "What is growing?", "--for 10m");
    if (snapshot->mark_time == 0 && source.kind == REPORT_OF_FILE)
        offer(out, source, "What grew?", "--since OLD.json");
    /* A scan takes one process, and the largest comes first. */
    const struct profalloc_host *host = snapshot->host;
    bool is_sum = host && !host->are_descendants && host->process_count > 1;
    struct figure largest = pfa_figure_whole(is_sum ? (double)host->processes[0]->process_id : 0);
    if (could_scan && !(is_run && pfa_has_peak_passed(snapshot)))
        offer(out, (struct report_source){ source.kind, is_sum ? largest.text : source.name },
              "Leaked, or held by what?", "--leaks");
    offer(out, source, "Every stack, in a browser",
          scan && source.kind != REPORT_OF_FILE ? "--leaks -o heap.html" : "-o heap.html");
}

void pfa_write_short_report(struct writer *out, const struct profalloc_snapshot *snapshot,
                            struct arena *scratch, struct report_source source)
{
    struct report report;
    if (!pfa_open_report(&report, out, snapshot, scratch))
        return;
    report.most_rows = MOST_ROWS;
    report.is_brief = true;
    pfa_write_summary(&report);
    pfa_write_unnamed_modules(&report);
    pfa_write_name_hints(out, snapshot, report.leading_stack);
    bool is_gone = source.kind == REPORT_OF_PROCESS && snapshot->host && snapshot->host->has_ended;
    if (!snapshot->other_malloc && !is_gone)
        write_next_steps(&report, source);
}

void pfa_format_brief_text(struct writer *out, const struct profalloc_snapshot *snapshot,
                           struct arena *scratch)
{
    pfa_write_short_report(out, snapshot, scratch,
                           (struct report_source){ REPORT_OF_RUN, snapshot->command });
}
