/* Threads as the sanitizers describe them: what each holds, at which sites, and who created it. */
#include "profile/report/text/escaping.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

enum { MAIN_THREAD = 0 };

/* What one thread allocated at one site. */
struct holding {
    const struct profalloc_site *site;
    const struct profalloc_thread *thread;
    const struct profalloc_usage *usage;
    struct profalloc_usage *sum; /* the same, if it is of several parts */
};

void pfa_write_thread_name(struct writer *out, uint64_t number, const char *name)
{
    if (number == PROFALLOC_THREAD_UNKNOWN) {
        write_text(out, "unknown thread");
    } else if (number == PROFALLOC_THREAD_OTHERS) {
        write_text(out, "(folded or not sampled)");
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

static double score_held(const struct profalloc_usage *usage)
{
    return pfa_score_held(&usage->live, &usage->allocated);
}

static struct layout layout_with(const char *caption)
{
    return (struct layout){ caption, score_held,
                            .columns = { COLUMN(AMOUNT, "Live bytes", live),
                                         COLUMN(SMALL_AMOUNT, "Allocated", allocated) } };
}

static void write_thread_row_name(struct report *report, const void *item)
{
    const struct profalloc_thread *thread = item;
    pfa_write_thread_name(&report->draft, thread->number, thread->name);
    if (thread->has_ended && thread->number < PROFALLOC_THREAD_OTHERS)
        write_text(&report->draft, " [ended]");
}

static void write_holding_name(struct report *report, const void *item)
{
    const struct holding *holding = item;
    pfa_write_thread_name(&report->draft, holding->thread->number, holding->thread->name);
    write_text(&report->draft, " at ");
    pfa_write_site_name(report, &report->draft, holding->site);
}

/* Sums a site's parts by thread. `latest` has each thread's last holding, of whichever site. */
static void add_holdings(struct arena *arena, struct list *holdings, struct holding **latest,
                         const struct profalloc_site *site)
{
    size_t first = holdings->count;
    for (size_t i = 0; i < site->part_count && !arena->has_failed; i++) {
        const struct profalloc_part *part = site->parts[i];
        struct holding *holding = latest[part->thread->index];
        if (holding && holding->site == site) {
            if (!holding->sum && (holding->sum = ARENA_NEW(arena, struct profalloc_usage, 1))) {
                *holding->sum = *holding->usage;
                holding->usage = holding->sum;
            }
            if (holding->sum)
                pfa_usage_add(holding->sum, part->usage);
        } else if ((holding = latest[part->thread->index] = ARENA_NEW(arena, struct holding, 1))) {
            *holding = (struct holding){ site, part->thread, part->usage, NULL };
            pfa_list_append(arena, holdings, holding);
        }
    }
    for (size_t i = first; i < holdings->count; i++) {
        struct holding *holding = holdings->items[i];
        if (holding->sum) {
            pfa_finish_usage(holding->sum, holding->thread->usage);
            pfa_finish_usage(holding->sum, site->usage);
        }
    }
}

static void write_holdings_table(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct holding **latest = ARENA_NEW(report->scratch, struct holding *, snapshot->thread_count);
    struct list holdings = { 0 };
    for (size_t i = 0; latest && i < snapshot->site_count; i++)
        add_holdings(report->scratch, &holdings, latest, snapshot->sites[i]);
    struct rows rows = { holdings.items,    holdings.count, offsetof(struct holding, usage),
                         "Thread and site", "row",          write_holding_name,
                         snapshot->total };
    struct layout layout = layout_with("By thread and site:");
    pfa_write_rows(report, rows, &layout);
}

enum introductions { INTRODUCE_HOLDERS, INTRODUCE_HOLDERS_AND_ANCESTORS, INTRODUCE_ALL };

static void write_threads(struct report *report, enum introductions whom)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct rows rows = { snapshot->threads,
                         snapshot->thread_count,
                         offsetof(struct profalloc_thread, usage),
                         "Thread",
                         "thread",
                         write_thread_row_name,
                         snapshot->total };
    struct layout layout = layout_with("By the thread that allocated:");
    struct leaders leaders = pfa_choose_leaders(report, rows, &layout, report->most_rows);
    pfa_write_leaders(report, rows, &layout, &leaders);
    write_char(report->out, '\n');
    write_holdings_table(report);

    bool *is_introduced = ARENA_NEW(report->scratch, bool, snapshot->thread_count);
    for (size_t i = 0; is_introduced && i < leaders.count; i++) {
        const struct profalloc_thread *thread = leaders.items[i];
        if (whom != INTRODUCE_ALL && pfa_score_amount(&thread->usage->live) < 0)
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
