/* Threads as the sanitizers describe them: what each holds, at which sites, and who created it. */
#include "profile/report/text/names.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/sums.h"

enum { MAIN_THREAD = 0 };

/* What one thread allocated at one site. */
struct holding {
    const struct profalloc_site *site;
    const struct profalloc_thread *thread;
    struct row_sum live, allocated;
};

void pfa_write_thread_name(struct writer *out, uint64_t number, const char *name)
{
    if (number == PROFALLOC_THREAD_UNKNOWN) {
        write_text(out, "unknown thread");
    } else if (number == PROFALLOC_THREAD_OTHERS) {
        write_text(out, "(folded history)");
    } else {
        SAY(out, "T", UNSIGNED(number));
        if (name && *name) {
            write_text(out, " (");
            pfa_write_name(out, name);
            write_char(out, ')');
        }
    }
}

void pfa_write_thread_creation(struct report *report, const struct profalloc_thread *thread)
{
    struct writer *out = report->out;
    if (thread->number == MAIN_THREAD || thread->number >= PROFALLOC_THREAD_OTHERS)
        return;
    write_text(out, "Thread ");
    pfa_write_thread_name(out, thread->number, thread->name);
    write_text(out, " created by ");
    pfa_write_thread_name(out, thread->parent_number, thread->parent_name);
    if (thread->parent_number == PROFALLOC_THREAD_UNKNOWN && !thread->created_at) {
        write_text(out, "\n\n");
        return;
    }
    write_text(out, " here:\n");
    pfa_write_report_stack(report, thread->created_at);
}

static struct table start_table(struct report *report, const char *last_heading)
{
    struct table table = { .report = report };
    pfa_add_amount_headings(&table, COLUMN_AMOUNT, "Live bytes");
    pfa_add_amount_headings(&table, COLUMN_SMALL_AMOUNT, "Allocated");
    pfa_end_row(&table, last_heading);
    return table;
}

static void add_figures(struct table *table, const struct profalloc_amount *live,
                        const struct profalloc_amount *allocated)
{
    pfa_add_amount(table, COLUMN_AMOUNT, live);
    pfa_add_amount(table, COLUMN_SMALL_AMOUNT, allocated);
}

static void write_thread_table(struct report *report, const struct ranking *threads, size_t shown)
{
    const struct profalloc_usage *total = report->snapshot->total;
    struct table table = start_table(report, "Thread");
    for (size_t i = 0; i < shown; i++) {
        const struct profalloc_thread *thread = pfa_ranked_item(threads, i);
        add_figures(&table, &thread->usage->live, &thread->usage->allocated);
        pfa_write_thread_name(&report->draft, thread->number, thread->name);
        bool is_one_thread = thread->number < PROFALLOC_THREAD_OTHERS;
        pfa_end_row(&table, thread->has_ended && is_one_thread ? " [ended]" : "");
    }
    add_figures(&table, &total->live, &total->allocated);
    pfa_end_row(&table, "--total--");
    write_text(report->out, "By the thread that allocated:\n");
    pfa_write_table(&table);
    pfa_write_left_out(report, shown, threads->entries.count, "thread(s)");
    write_char(report->out, '\n');
}

/* Sums a site's parts by thread. `latest` has each thread's last holding, of whichever site. */
static void add_holdings(struct report *report, struct list *holdings, struct holding **latest,
                         const struct profalloc_site *site)
{
    for (size_t i = 0; i < site->part_count && !report->scratch->has_failed; i++) {
        const struct profalloc_part *part = site->parts[i];
        struct holding **holding = &latest[part->thread->index];
        if (!*holding || (*holding)->site != site) {
            *holding = ARENA_NEW(report->scratch, struct holding, 1);
            if (!*holding)
                return;
            **holding = (struct holding){ .site = site, .thread = part->thread };
            pfa_list_append(report->scratch, holdings, *holding);
        }
        pfa_add_to_sum(report, &(*holding)->live, part->usage, &part->usage->live);
        pfa_add_to_sum(report, &(*holding)->allocated, part->usage, &part->usage->allocated);
    }
}

static void write_holdings_table(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct holding **latest = ARENA_NEW(report->scratch, struct holding *, snapshot->thread_count);
    struct list holdings = { 0 };
    for (size_t i = 0; latest && i < snapshot->site_count; i++)
        add_holdings(report, &holdings, latest, snapshot->sites[i]);
    struct ranking ranking = { 0 };
    for (size_t i = 0; i < holdings.count; i++) {
        const struct holding *holding = holdings.items[i];
        pfa_rank(report, &ranking, holding,
                 pfa_score_held(&holding->live.amount, &holding->allocated.amount));
    }
    size_t shown = pfa_sort_ranking(report, &ranking);
    if (shown == 0)
        return;

    struct table table = start_table(report, "Thread and site");
    for (size_t i = 0; i < shown; i++) {
        const struct holding *holding = pfa_ranked_item(&ranking, i);
        add_figures(&table, &holding->live.amount, &holding->allocated.amount);
        pfa_write_thread_name(&report->draft, holding->thread->number, holding->thread->name);
        write_text(&report->draft, " at ");
        pfa_write_site_name(report, &report->draft, holding->site);
        pfa_end_row(&table, "");
    }
    write_text(report->out, "By thread and site:\n");
    pfa_write_table(&table);
    pfa_write_left_out(report, shown, ranking.entries.count, "row(s)");
    write_char(report->out, '\n');
}

enum introductions { INTRODUCE_HOLDERS, INTRODUCE_HOLDERS_AND_ANCESTORS, INTRODUCE_ALL };

static void write_threads(struct report *report, enum introductions whom)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct ranking threads = { 0 };
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        const struct profalloc_usage *usage = snapshot->threads[i]->usage;
        pfa_rank(report, &threads, snapshot->threads[i],
                 pfa_score_held(&usage->live, &usage->allocated));
    }
    size_t shown = pfa_sort_ranking(report, &threads);
    write_thread_table(report, &threads, shown);
    write_holdings_table(report);

    bool *is_introduced = ARENA_NEW(report->scratch, bool, snapshot->thread_count);
    for (size_t i = 0; is_introduced && i < shown; i++) {
        const struct profalloc_thread *thread = pfa_ranked_item(&threads, i);
        if (whom != INTRODUCE_ALL && pfa_score_live(thread->usage) < 0)
            continue;
        while (thread && !is_introduced[thread->index]) {
            is_introduced[thread->index] = true;
            pfa_write_thread_creation(report, thread);
            thread = whom == INTRODUCE_HOLDERS_AND_ANCESTORS ? thread->parent : NULL;
        }
    }
}

void pfa_write_threads(struct report *report, bool with_ancestors)
{
    pfa_write_basis(report);
    write_threads(report, with_ancestors ? INTRODUCE_HOLDERS_AND_ANCESTORS : INTRODUCE_HOLDERS);
}

void pfa_write_threads_section(struct report *report)
{
    pfa_write_title(report, "Threads");
    write_threads(report, INTRODUCE_ALL);
}
