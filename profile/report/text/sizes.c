/* The sections on sizes: totals with their extremes, and histograms. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

static const struct layout live_table = {
    "Still live, by site:",
    .columns = { COLUMN(AMOUNT, "Live bytes", live), COLUMN(SIZE, "Smallest", smallest_live),
                 COLUMN(SIZE, "Largest", largest_live) },
};

static const struct layout allocated_table = {
    "Allocated since the process started, freed or not, by site:",
    .columns = { COLUMN(AMOUNT, "Allocated", allocated),
                 COLUMN(SIZE, "Smallest", smallest_allocated),
                 COLUMN(SIZE, "Largest", largest_allocated) },
};

void pfa_write_totals_section(struct report *report)
{
    pfa_write_title(report, "Totals");
    if (report->is_sampled)
        write_text(report->out,
                   "Smallest and largest are among the samples. Sampling favours large sizes, so\n"
                   "there can be smaller ones, and rare larger ones below the rate.\n\n");
    pfa_write_rows(report, pfa_site_rows(report), &live_table);
    pfa_write_rows(report, pfa_site_rows(report), &allocated_table);
}

static struct table start_histogram(struct report *report, const char *last_heading)
{
    struct table table = { .report = report };
    CELL(&table, "Over");
    CELL(&table, "Up to");
    pfa_add_amount_headings(&table, COLUMN_SMALL_AMOUNT, "Allocated");
    pfa_add_amount_headings(&table, COLUMN_SMALL_AMOUNT, "Live bytes");
    pfa_end_row(&table, last_heading);
    return table;
}

static void add_sizes(struct table *table, const struct profalloc_bucket *bucket)
{
    CELL(table, bucket->from_size == 0 ? "-" : HUMAN_SIZE((double)(bucket->from_size - 1)));
    CELL(table, bucket->to_size == UINT64_MAX ? "-" : HUMAN_SIZE((double)bucket->to_size));
    pfa_add_amount(table, COLUMN_SMALL_AMOUNT, &bucket->allocated);
    pfa_add_amount(table, COLUMN_SMALL_AMOUNT, &bucket->live);
}

static void add_all_sizes(struct table *table, const struct profalloc_usage *usage)
{
    add_sizes(table, &(struct profalloc_bucket){ .to_size = UINT64_MAX,
                                                 .live = usage->live,
                                                 .allocated = usage->allocated });
}

static void end_histogram(struct table *table, const char *caption)
{
    add_all_sizes(table, table->report->snapshot->total);
    pfa_end_row(table, TOTAL_ROW);
    write_text(table->report->out, caption);
    pfa_write_table(table);
    write_char(table->report->out, '\n');
}

static void write_total_histogram(struct report *report)
{
    static const char bar[] = "####################";
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct table table = start_histogram(report, "Share of allocations");
    for (size_t i = 0; i < snapshot->bucket_count; i++) {
        const struct profalloc_bucket *bucket = snapshot->buckets[i];
        if (bucket->allocated.count == 0 && bucket->live.count == 0)
            continue;
        unsigned share = pfa_percent(bucket->allocated.count, snapshot->total->allocated.count);
        add_sizes(&table, bucket);
        pfa_end_row(&table, &bar[strlen(bar) - strlen(bar) * share / 100]);
    }
    end_histogram(&table, "All sites, by size of allocation:\n");
}

/* Half of the sites are the leaders by live bytes, so those that allocate most cannot crowd them
 * out. The snapshot has them first. */
static void write_site_histograms(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    size_t holders = LESSER(snapshot->site_count, report->most_rows / 2);
    struct rows rest = pfa_site_rows(report);
    rest.items = snapshot->sites + holders;
    rest.count -= holders;
    struct leaders leaders =
        pfa_choose_leaders(report, rest, &allocated_table, report->most_rows - holders);
    struct table table = start_histogram(report, "Site");
    for (size_t i = 0; i < holders + leaders.count; i++) {
        const struct profalloc_site *site =
            i < holders ? snapshot->sites[i] : leaders.items[i - holders];
        for (size_t bucket = 0; bucket < site->bucket_count; bucket++) {
            add_sizes(&table, site->buckets[bucket]);
            if (bucket == 0)
                pfa_write_site_name(report, &report->draft, site);
            else
                pfa_write_site_number(report, &report->draft, site);
            pfa_end_row(&table, "");
        }
    }
    if (leaders.other_count != 0) {
        add_all_sizes(&table, &leaders.others);
        pfa_end_others_row(&table, leaders.other_count, "site");
    }
    end_histogram(&table, "Each site, by size of allocation:\n");
}

void pfa_write_histograms_section(struct report *report)
{
    pfa_write_title(report, "Size histograms");
    write_total_histogram(report);
    write_site_histograms(report);
}
