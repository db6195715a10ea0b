/* The sections on sizes: totals with their extremes, and histograms. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

static const struct site_table live_table = {
    "Still live, by site:",
    pfa_score_live,
    { COLUMN(AMOUNT, "Live bytes", live), COLUMN(SIZE, "Smallest", smallest_live),
      COLUMN(SIZE, "Largest", largest_live) },
};

static const struct site_table allocated_table = {
    "Allocated since the process started, freed or not, by site:",
    pfa_score_allocated,
    { COLUMN(AMOUNT, "Allocated", allocated), COLUMN(SIZE, "Smallest", smallest_allocated),
      COLUMN(SIZE, "Largest", largest_allocated) },
};

void pfa_write_totals_section(struct report *report)
{
    pfa_write_title(report, "Totals");
    if (report->is_sampled)
        write_text(report->out,
                   "Smallest and largest are among the samples. Sampling favours large sizes, so\n"
                   "there can be smaller ones, and rare larger ones below the rate.\n\n");
    pfa_write_site_table(report, &live_table);
    pfa_write_site_table(report, &allocated_table);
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

static void add_bucket(struct table *table, const struct profalloc_bucket *bucket)
{
    CELL(table, bucket->from_size == 0 ? "-" : HUMAN_SIZE((double)(bucket->from_size - 1)));
    CELL(table, bucket->to_size == UINT64_MAX ? "-" : HUMAN_SIZE((double)bucket->to_size));
    pfa_add_amount(table, COLUMN_SMALL_AMOUNT, &bucket->allocated);
    pfa_add_amount(table, COLUMN_SMALL_AMOUNT, &bucket->live);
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
        add_bucket(&table, bucket);
        pfa_end_row(&table, &bar[strlen(bar) - strlen(bar) * share / 100]);
    }
    write_text(report->out, "All sites, by size of allocation:\n");
    pfa_write_table(&table);
    write_char(report->out, '\n');
}

/* Takes the leaders by live bytes and by bytes allocated in turn, so neither crowds the other out.
 */
static void write_site_histograms(struct report *report)
{
    struct ranking rankings[] = { pfa_rank_sites(report, pfa_score_live),
                                  pfa_rank_sites(report, pfa_score_allocated) };
    size_t counts[] = { pfa_sort_ranking(report, &rankings[0]),
                        pfa_sort_ranking(report, &rankings[1]) };
    bool *is_chosen = ARENA_NEW(report->scratch, bool, report->snapshot->site_count);
    if (!is_chosen)
        return;
    size_t shown = 0;
    for (size_t turn = 0; turn / 2 < GREATER(counts[0], counts[1]) && shown < report->most_rows;
         turn++) {
        if (turn / 2 >= counts[turn % 2])
            continue;
        const struct profalloc_site *site = pfa_ranked_item(&rankings[turn % 2], turn / 2);
        shown += !is_chosen[site->index];
        is_chosen[site->index] = true;
    }

    struct table table = start_histogram(report, "Site");
    for (size_t i = 0; i < report->snapshot->site_count; i++) {
        const struct profalloc_site *site = report->snapshot->sites[i];
        for (size_t bucket = 0; is_chosen[i] && bucket < site->bucket_count; bucket++) {
            add_bucket(&table, site->buckets[bucket]);
            if (bucket == 0)
                pfa_write_site_name(report, &report->draft, site);
            else
                SAY(&report->draft, "S", UNSIGNED(site->index + 1));
            pfa_end_row(&table, "");
        }
    }
    write_text(report->out, "Each site, by size of allocation:\n");
    pfa_write_table(&table);
    pfa_write_left_out(report, shown, report->snapshot->site_count, "site(s)");
    write_char(report->out, '\n');
}

void pfa_write_histograms_section(struct report *report)
{
    pfa_write_title(report, "Size histograms");
    write_total_histogram(report);
    write_site_histograms(report);
}
