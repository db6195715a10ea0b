/* The table of types and tags, after HotSpot's allocation profiler. */
#include "profile/report/text/escaping.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

static const struct {
    const char *name;
    size_t measure;
} views[] = {
    [PROFALLOC_LIVE] = { "live", MEASURE(live) },
    [PROFALLOC_ALLOCATED] = { "all", MEASURE(allocated) },
    [PROFALLOC_LIVE_SINCE_MARK] = { "live since the mark", MEASURE(live_since_mark) },
    [PROFALLOC_ALLOCATED_SINCE_MARK] = { "all since the mark", MEASURE(allocated_since_mark) },
};

static const struct profalloc_amount *amount_in(const struct profalloc_usage *usage,
                                                enum profalloc_view view)
{
    return (const void *)((const char *)usage + views[view].measure);
}

static void add_figures(struct table *table, const struct profalloc_amount *amount)
{
    CELL(table, WHOLE(amount->bytes));
    CELL(table, WHOLE(amount->count));
    CELL(table, WHOLE(amount->count > 0 ? amount->bytes / amount->count : 0));
}

/* What the row is known to be part of. Live chunks are counted, and those since the mark only
 * sampled, so the row's own live figures can be the closer bound. */
static const struct profalloc_amount *
whole_of(const struct report *report, const struct profalloc_usage *usage, enum profalloc_view view)
{
    const struct profalloc_amount *total = amount_in(report->snapshot->total, view);
    bool is_closer =
        view == PROFALLOC_LIVE_SINCE_MARK &&
        usage->live.count + usage->live.count_margin < total->count + total->count_margin;
    return is_closer ? &usage->live : total;
}

/* Margins follow the name, so that the columns are the same whether or not it is sampled. */
static void end_row(struct table *table, const struct profalloc_usage *usage,
                    enum profalloc_view view)
{
    struct report *report = table->report;
    const struct profalloc_amount *amount = amount_in(usage, view);
    if (report->is_sampled && amount->count == 0 && amount->bytes_margin == 0) {
        write_text(&report->draft, "  [none sampled]");
    } else if (report->is_sampled) {
        write_text(&report->draft, "  [");
        pfa_write_margins(report, &report->draft, amount, whole_of(report, usage, view));
        write_char(&report->draft, ']');
    }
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
    end_row(table, type->usage, view);
}

static void write_type_table(struct report *report, enum profalloc_view view, uint64_t cutoff_bytes)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct rows rows = { .items = snapshot->types,
                         .count = snapshot->type_count,
                         .usage_offset = offsetof(struct profalloc_type, usage) };
    struct layout layout = { .columns = { { COLUMN_AMOUNT, "Size", views[view].measure } },
                             .least_score = cutoff_bytes };
    struct leaders leaders = pfa_choose_leaders(report, rows, &layout, report->most_rows);

    struct table table = { .report = report };
    CELL(&table, "Size");
    CELL(&table, "Instances");
    CELL(&table, "Average");
    pfa_end_row(&table, "Name");
    for (size_t i = 0; i < leaders.count; i++)
        add_type(&table, leaders.items[i], view);
    if (leaders.other_count != 0) {
        add_figures(&table, amount_in(&leaders.others, view));
        SAY(&report->draft, "(", UNSIGNED(leaders.other_count), " smaller type(s) left out)");
        end_row(&table, &leaders.others, view);
    }
    add_figures(&table, amount_in(snapshot->total, view));
    write_text(&report->draft, TOTAL_ROW);
    end_row(&table, snapshot->total, view);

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
