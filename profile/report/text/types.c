/* The table of types and tags, after HotSpot's allocation profiler. */
#include "profile/report/text/names.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/sums.h"

static const struct {
    const char *name;
    size_t offset;
} views[] = {
    [PROFALLOC_LIVE] = { "live", offsetof(struct profalloc_usage, live) },
    [PROFALLOC_ALLOCATED] = { "all", offsetof(struct profalloc_usage, allocated) },
    [PROFALLOC_LIVE_SINCE_MARK] = { "live since the mark",
                                    offsetof(struct profalloc_usage, live_since_mark) },
    [PROFALLOC_ALLOCATED_SINCE_MARK] = { "all since the mark",
                                         offsetof(struct profalloc_usage, allocated_since_mark) },
};

static const struct profalloc_amount *amount_in(const struct profalloc_usage *usage,
                                                enum profalloc_view view)
{
    return (const void *)((const char *)usage + views[view].offset);
}

static void add_figures(struct table *table, const struct profalloc_amount *amount)
{
    CELL(table, WHOLE(amount->bytes));
    CELL(table, WHOLE(amount->count));
    CELL(table, WHOLE(amount->count > 0 ? amount->bytes / amount->count : 0));
}

/* Margins follow the name, so that the columns are the same whether or not it is sampled. */
static void end_row(struct table *table, const struct profalloc_amount *amount)
{
    if (pfa_has_margin(table->report, amount))
        SAY(&table->report->draft, "  [", HUMAN_SIZE(amount->bytes), " +/- ", BYTES_MARGIN(amount),
            "; count +/- ", COUNT_MARGIN(amount), "]");
    else if (table->report->is_sampled)
        write_text(&table->report->draft, "  [none sampled]");
    pfa_end_row(table, "");
}

static void add_type(struct table *table, const struct profalloc_type *type,
                     enum profalloc_view view)
{
    struct writer *draft = &table->report->draft;
    add_figures(table, amount_in(type->usage, view));
    if (type->name)
        pfa_write_name(draft, type->name);
    else
        SAY(draft, "(untagged, size class ", UNSIGNED(type->size_class), ")");
    end_row(table, amount_in(type->usage, view));
}

static void write_type_table(struct report *report, enum profalloc_view view, uint64_t cutoff_bytes)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct ranking ranking = { 0 };
    for (size_t i = 0; i < snapshot->type_count; i++)
        pfa_rank(report, &ranking, snapshot->types[i],
                 pfa_score_amount(amount_in(snapshot->types[i]->usage, view)));
    size_t most_shown = pfa_sort_ranking(report, &ranking), rest_count = 0;

    struct table table = { .report = report };
    CELL(&table, "Size");
    CELL(&table, "Instances");
    CELL(&table, "Average");
    pfa_end_row(&table, "Name");
    struct row_sum rest = { 0 };
    for (size_t i = 0; i < ranking.entries.count; i++) {
        const struct profalloc_type *type = pfa_ranked_item(&ranking, i);
        const struct profalloc_amount *amount = amount_in(type->usage, view);
        if (i < most_shown && pfa_round(amount->bytes) >= cutoff_bytes) {
            add_type(&table, type, view);
        } else {
            pfa_add_to_sum(report, &rest, type->usage, amount);
            rest_count++;
        }
    }
    if (rest_count != 0) {
        add_figures(&table, &rest.amount);
        SAY(&report->draft, "(", UNSIGNED(rest_count), " smaller type(s) left out)");
        end_row(&table, &rest.amount);
    }
    add_figures(&table, amount_in(snapshot->total, view));
    write_text(&report->draft, "--total--");
    end_row(&table, amount_in(snapshot->total, view));

    SAY(report->out, "Allocation profile (sizes in bytes, cutoff = ", UNSIGNED(cutoff_bytes),
        " bytes): ", views[view].name, ", ", HUMAN_SIZE(amount_in(snapshot->total, view)->bytes),
        "\n");
    pfa_write_table(&table);
}

void pfa_write_types(struct report *report, enum profalloc_view view, uint64_t cutoff_bytes)
{
    if ((size_t)view >= COUNT_OF(views)) {
        SAY(report->out, "profalloc: ", WHOLE((int)view), " is not an enum profalloc_view\n");
        return;
    }
    write_type_table(report, view, cutoff_bytes);
    pfa_write_basis(report);
}

void pfa_write_types_section(struct report *report)
{
    enum profalloc_view last =
        report->snapshot->mark_time == 0 ? PROFALLOC_ALLOCATED : PROFALLOC_ALLOCATED_SINCE_MARK;
    pfa_write_title(report, "Types");
    for (enum profalloc_view view = PROFALLOC_LIVE; view <= last; view++) {
        write_type_table(report, view, 0);
        write_char(report->out, '\n');
    }
}
