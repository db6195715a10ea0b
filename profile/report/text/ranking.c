/* Picks a table's leading rows, and sums the rest. */
#include "profile/report/text/ranking.h"

double pfa_score_amount(const struct profalloc_amount *amount)
{
    return amount->count > 0 || amount->bytes > 0 ? amount->bytes : UNRANKED;
}

double pfa_score_held(const struct profalloc_amount *live, const struct profalloc_amount *allocated)
{
    /* Scaled to less than one live byte. */
    return live->bytes + allocated->bytes * 0x1p-64;
}

static const struct profalloc_usage *usage_of(struct rows rows, const void *item)
{
    return *(const struct profalloc_usage *const *)((const char *)item + rows.usage_offset);
}

static bool has_figure(const struct profalloc_usage *usage, const struct column *columns)
{
    for (const struct column *column = columns; column->kind != COLUMN_END; column++) {
        if (column->kind >= COLUMN_SIZE)
            continue;
        struct profalloc_amount amount = pfa_measure(usage, column->offset);
        if (amount.bytes != 0 || amount.count != 0)
            return true;
    }
    return false;
}

static double score_of(const struct profalloc_usage *usage, const struct layout *layout,
                       const struct profalloc_usage *total)
{
    if (layout->score_within)
        return layout->score_within(usage, total);
    if (layout->score)
        return layout->score(usage);
    struct profalloc_amount first = pfa_measure(usage, layout->columns[0].offset);
    return pfa_score_amount(&first);
}

static bool scores_higher(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return *(const double *)a > *(const double *)b;
}

struct leaders pfa_choose_leaders(struct report *report, struct rows rows,
                                  const struct layout *layout, size_t most)
{
    const void *const *items = rows.items;
    struct leaders leaders = { .items = ARENA_NEW(report->scratch, const void *,
                                                  LESSER(most, rows.count)) };
    struct arena temporary = { 0 };
    double *scores = ARENA_NEW(&temporary, double, rows.count);
    double **order = ARENA_NEW(&temporary, double *, rows.count);
    for (size_t i = 0; scores && order && i < rows.count; i++) {
        scores[i] = score_of(usage_of(rows, items[i]), layout, report->snapshot->total);
        order[i] = &scores[i];
    }
    if (!scores || !order || !pfa_sort(&temporary, order, rows.count, scores_higher, NULL))
        report->scratch->has_failed = true;
    for (size_t i = 0; i < rows.count && !report->scratch->has_failed; i++) {
        const void *item = items[order[i] - scores];
        if (i < most && *order[i] >= 0 && pfa_round(*order[i]) >= layout->least_score) {
            leaders.items[leaders.count++] = item;
            pfa_usage_add(&leaders.all, usage_of(rows, item));
        } else if (has_figure(usage_of(rows, item), layout->columns)) {
            leaders.other_count++;
            pfa_usage_add(&leaders.others, usage_of(rows, item));
        }
    }
    pfa_arena_free(&temporary);
    pfa_finish_usage(&leaders.others, report->snapshot->total);
    pfa_usage_add(&leaders.all, &leaders.others);
    return leaders;
}

void pfa_write_leaders(struct report *report, struct rows rows, const struct layout *layout,
                       const struct leaders *leaders)
{
    if (leaders->count == 0)
        return;
    const struct profalloc_usage *whole = rows.total ? rows.total : &leaders->all;
    struct table table = { .report = report };
    pfa_add_headings(&table, layout->columns);
    pfa_end_row(&table, rows.heading);
    for (size_t i = 0; i < leaders->count; i++) {
        pfa_add_usage(&table, layout->columns, usage_of(rows, leaders->items[i]), whole);
        rows.write_name(report, leaders->items[i]);
        pfa_end_row(&table, "");
    }
    if (leaders->other_count != 0) {
        pfa_add_usage(&table, layout->columns, &leaders->others, whole);
        pfa_end_others_row(&table, leaders->other_count, rows.noun);
    }
    if (rows.total) {
        pfa_add_usage(&table, layout->columns, rows.total, whole);
        pfa_end_row(&table, TOTAL_ROW);
    }
    if (layout->caption)
        SAY(report->out, layout->caption, "\n");
    pfa_write_table(&table);
}

void pfa_write_rows(struct report *report, struct rows rows, const struct layout *layout)
{
    struct leaders leaders = pfa_choose_leaders(report, rows, layout, report->most_rows);
    pfa_write_leaders(report, rows, layout, &leaders);
    if (leaders.count != 0)
        write_char(report->out, '\n');
}

static void write_site_name(struct report *report, const void *site)
{
    pfa_write_site_name(report, &report->draft, site);
}

struct rows pfa_site_rows(const struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    return (struct rows){ snapshot->sites,
                          snapshot->site_count,
                          offsetof(struct profalloc_site, usage),
                          "Site",
                          "site",
                          write_site_name,
                          snapshot->total };
}

void pfa_write_chosen_sites(struct report *report, const char *heading, size_t measure,
                            const bool *is_chosen)
{
    struct list chosen = { 0 };
    for (size_t i = 0; i < report->snapshot->site_count; i++) {
        if (!is_chosen || is_chosen[i])
            pfa_list_append(report->scratch, &chosen, (void *)report->snapshot->sites[i]);
    }
    struct rows rows = pfa_site_rows(report);
    rows.items = chosen.items;
    rows.count = chosen.count;
    rows.total = NULL;
    struct layout layout = { .columns = { { COLUMN_AMOUNT, heading, measure } } };
    struct leaders leaders = pfa_choose_leaders(report, rows, &layout, report->most_rows);
    pfa_write_leaders(report, rows, &layout, &leaders);
}
