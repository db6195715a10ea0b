/* Rankings, and the table of sites that most sections are made of. */
#include "profile/report/text/ranking.h"

struct entry {
    const void *item;
    double score;
};

void pfa_rank(struct report *report, struct ranking *ranking, const void *item, double score)
{
    if (score < 0 || report->scratch->has_failed)
        return;
    struct entry *entry = ARENA_NEW(report->scratch, struct entry, 1);
    if (!entry)
        return;
    *entry = (struct entry){ item, score };
    pfa_list_append(report->scratch, &ranking->entries, entry);
}

static bool scores_higher(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct entry *)a)->score > ((const struct entry *)b)->score;
}

size_t pfa_sort_ranking(struct report *report, struct ranking *ranking)
{
    pfa_sort(report->scratch, ranking->entries.items, ranking->entries.count, scores_higher, NULL);
    return report->scratch->has_failed ? 0 : LESSER(ranking->entries.count, report->most_rows);
}

const void *pfa_ranked_item(const struct ranking *ranking, size_t place)
{
    return ((const struct entry *)ranking->entries.items[place])->item;
}

double pfa_score_amount(const struct profalloc_amount *amount)
{
    return amount->count > 0 || amount->bytes > 0 ? amount->bytes : UNRANKED;
}

double pfa_score_held(const struct profalloc_amount *live, const struct profalloc_amount *allocated)
{
    /* Scaled to less than one live byte. */
    return live->bytes + allocated->bytes * 0x1p-64;
}

double pfa_score_live(const struct profalloc_usage *usage)
{
    return pfa_score_amount(&usage->live);
}

double pfa_score_allocated(const struct profalloc_usage *usage)
{
    return pfa_score_amount(&usage->allocated);
}

double pfa_score_at_peak(const struct profalloc_usage *usage)
{
    return pfa_score_amount(&usage->at_peak);
}

double pfa_score_pinned(const struct profalloc_usage *usage)
{
    return pfa_score_amount(&usage->pinned);
}

struct ranking pfa_rank_sites(struct report *report, score_function *score)
{
    struct ranking ranking = { 0 };
    for (size_t i = 0; i < report->snapshot->site_count; i++) {
        const struct profalloc_site *site = report->snapshot->sites[i];
        pfa_rank(report, &ranking, site, score(site->usage));
    }
    return ranking;
}

void pfa_write_site_table(struct report *report, const struct site_table *layout)
{
    struct ranking ranking = pfa_rank_sites(report, layout->score);
    size_t shown = pfa_sort_ranking(report, &ranking);
    if (shown == 0)
        return;
    struct table table = { .report = report };
    pfa_add_headings(&table, layout->columns);
    pfa_end_row(&table, "Site");
    for (size_t i = 0; i < shown; i++) {
        const struct profalloc_site *site = pfa_ranked_item(&ranking, i);
        pfa_add_usage(&table, layout->columns, site->usage);
        pfa_write_site_name(report, &report->draft, site);
        pfa_end_row(&table, "");
    }
    if (layout->caption) {
        pfa_add_usage(&table, layout->columns, report->snapshot->total);
        pfa_end_row(&table, "--total--");
        SAY(report->out, layout->caption, "\n");
    }
    pfa_write_table(&table);
    if (layout->caption)
        pfa_write_left_out(report, shown, ranking.entries.count, "site(s)");
    write_char(report->out, '\n');
}
