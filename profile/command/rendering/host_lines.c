/* The lines between a report's title and its findings. */
#include "profile/command/rendering/rendering.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/table.h"

/* Those that have ended are few, and are all shown. */
enum { MOST_BRIEF_ROWS = 10, MOST_ROWS = 50 };

static void add_figure(struct table *table, const char *figure, const char *sign,
                       const char *change)
{
    CELL(table, figure);
    if (table->report->snapshot->mark_time != 0)
        CELL(table, sign, change);
}

static void add_figures(struct table *table, const struct profalloc_process *process)
{
    add_figure(table, HUMAN_SIZE(process->live), process->live_change >= 1 ? "+" : "",
               HUMAN_SIZE(process->live_change));
    add_figure(table, HUMAN_SIZE(process->resident), process->resident_change >= 1 ? "+" : "",
               HUMAN_SIZE(process->resident_change));
}

static void add_process(struct table *table, const struct profalloc_process *process)
{
    CELL(table, WHOLE((double)process->process_id));
    add_figures(table, process);
    pfa_write_name(&table->report->draft, process->program);
    pfa_end_row(table, process->was_killed  ? "; killed for memory"
                       : process->has_ended ? "; ended"
                                            : "");
}

static void write_processes(struct report *report, const struct profalloc_host *host)
{
    struct table table = { .report = report };
    CELL(&table, "PID");
    add_figure(&table, "Heap", "", "Growth");
    add_figure(&table, "RSS", "", "Growth");
    pfa_end_row(&table, "Program");
    struct profalloc_process others = { 0 };
    size_t other_count = 0;
    double live = 0;
    for (size_t i = 0; i < host->process_count; i++) {
        const struct profalloc_process *process = host->processes[i];
        live += process->live;
        if (i < (report->is_brief ? MOST_BRIEF_ROWS : MOST_ROWS) || process->has_ended) {
            add_process(&table, process);
            continue;
        }
        other_count++;
        others.live += process->live;
        others.resident += process->resident;
        others.live_change += process->live_change;
        others.resident_change += process->resident_change;
    }
    if (other_count != 0) {
        CELL(&table, "-");
        add_figures(&table, &others);
        SAY(&report->draft, "(", UNSIGNED(other_count), " other process(es))");
        pfa_end_row(&table, "");
    }
    if (host->are_descendants)
        SAY(report->out, "Its descendants hold more, ", HUMAN_SIZE(live),
            ", which the rest of this report leaves out:\n");
    else
        write_text(report->out, "The processes:\n");
    pfa_write_table(&table);
    write_char(report->out, '\n');
}

void write_host_lines(struct report *report)
{
    const struct profalloc_host *host = report->snapshot->host;
    if (host->has_ended)
        SAY(report->out, "The process ", host->was_killed ? "was killed for memory" : "has ended",
            " since this reading.\n");
    if (host->cgroup_limit != 0)
        SAY(report->out, "Its cgroup ", host->has_ended ? "was using " : "uses ",
            HUMAN_SIZE((double)host->cgroup_used), " of a limit of ",
            HUMAN_SIZE((double)host->cgroup_limit), " (",
            UNSIGNED(pfa_percent((double)host->cgroup_used, (double)host->cgroup_limit)), "%).\n");
    if (host->has_ended || host->cgroup_limit != 0)
        write_char(report->out, '\n');
    if (host->process_count != 0)
        write_processes(report, host);
}
