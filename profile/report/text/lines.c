/* Sums sites by the source line of their origin, and lists the leading lines. */
#include "profile/report/text/lines.h"

#include "profile/report/text/sections.h"
#include "profile/report/text/sums.h"
#include "profile/support/math.h"

struct line {
    struct row_sum sum;
    const struct profalloc_site *largest;
    double largest_bytes;
    size_t site_count;
};

#define DEFINE_MEASURE(name, member)                                                \
    struct profalloc_amount pfa_measure_##name(const struct profalloc_usage *usage) \
    {                                                                               \
        return usage->member;                                                       \
    }
DEFINE_MEASURE(live, live)
DEFINE_MEASURE(allocated, allocated)
DEFINE_MEASURE(at_peak, at_peak)
DEFINE_MEASURE(change, change)
DEFINE_MEASURE(pinned, pinned)
DEFINE_MEASURE(direct_leak, directly_unreachable)

static double margin_of_rest(double whole, double part)
{
    return whole > part ? square_root(whole * whole - part * part) : 0;
}

struct profalloc_amount pfa_measure_indirect_leak(const struct profalloc_usage *usage)
{
    const struct profalloc_amount *all = &usage->unreachable,
                                  *direct = &usage->directly_unreachable;
    if (all->samples <= direct->samples)
        return (struct profalloc_amount){ 0 };
    return (struct profalloc_amount){ all->bytes - direct->bytes, all->count - direct->count,
                                      margin_of_rest(all->bytes_margin, direct->bytes_margin),
                                      margin_of_rest(all->count_margin, direct->count_margin),
                                      all->samples - direct->samples };
}

static struct list sum_by_line(struct report *report, measure_function *measure)
{
    struct map by_key = { 0 };
    struct list lines = { 0 };
    for (size_t i = 0; i < report->snapshot->site_count; i++) {
        const struct profalloc_site *site = report->snapshot->sites[i];
        struct profalloc_amount amount = measure(site->usage);
        if (amount.bytes == 0 && amount.count == 0)
            continue;
        uint64_t key = pfa_line_key(pfa_origin_of(site->stack));
        struct line *line = pfa_map_get(&by_key, key);
        if (!line) {
            line = ARENA_NEW(report->scratch, struct line, 1);
            if (!line || !pfa_map_put(report->scratch, &by_key, key, line))
                break;
            pfa_list_append(report->scratch, &lines, line);
        }
        if (line->site_count++ == 0 || amount.bytes > line->largest_bytes) {
            line->largest = site;
            line->largest_bytes = amount.bytes;
        }
        pfa_add_to_sum(report, &line->sum, site->usage, &amount);
    }
    return lines;
}

static bool may_be_noise(const struct line *line, bool is_change)
{
    return is_change && line->sum.amount.bytes <= line->sum.amount.bytes_margin;
}

/* A large cache that is in balance can seem to grow by more than a small leak does. */
static double score(const struct line *line, bool is_change)
{
    if (is_change && line->sum.amount.bytes < 1)
        return UNRANKED;
    return may_be_noise(line, is_change) ? line->sum.amount.bytes * 0x1p-64
                                         : line->sum.amount.bytes;
}

static void add_row(struct table *table, const struct line *line, double whole, bool is_change)
{
    struct report *report = table->report;
    CELL(table, is_change ? "+" : "", HUMAN_SIZE(line->sum.amount.bytes));
    if (report->is_sampled)
        CELL(table, BYTES_MARGIN(&line->sum.amount));
    if (!is_change)
        pfa_add_share(table, line->sum.amount.bytes, whole);
    CELL(table, is_change && line->sum.amount.count >= 0.5 ? "+" : "",
         WHOLE(line->sum.amount.count));
    pfa_write_origin(report, &report->draft, line->largest->stack);
    if (line->site_count > 1)
        SAY(&report->draft, ", by ", UNSIGNED(line->site_count), " stacks");
    if (report->numbers_sites) {
        write_text(&report->draft, line->site_count > 1 ? " (most by " : " (");
        pfa_write_site_number(report, &report->draft, line->largest);
        write_char(&report->draft, ')');
    }
    pfa_end_row(table, may_be_noise(line, is_change) ? "; may be noise" : "");
}

const struct profalloc_site *pfa_write_line_table(struct report *report,
                                                  const struct line_table *layout, size_t most_rows)
{
    bool is_change = layout->measure == pfa_measure_change;
    struct list lines = sum_by_line(report, layout->measure);
    struct ranking ranking = { 0 };
    double whole = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const struct line *line = lines.items[i];
        pfa_rank(report, &ranking, line, score(line, is_change));
        whole += line->sum.amount.bytes;
    }
    size_t fitting = pfa_sort_ranking(report, &ranking), shown = LESSER(fitting, most_rows);
    if (shown == 0)
        return NULL;

    struct table table = { .report = report };
    CELL(&table, layout->heading);
    if (report->is_sampled)
        CELL(&table, "+/-");
    if (!is_change)
        CELL(&table, "Share");
    CELL(&table, "Count");
    pfa_end_row(&table, "Allocated at");
    for (size_t i = 0; i < shown; i++)
        add_row(&table, pfa_ranked_item(&ranking, i), whole, is_change);
    SAY(report->out, layout->caption, "\n");
    pfa_write_table(&table);
    if (shown < ranking.entries.count)
        SAY(report->out, "  (and ", UNSIGNED(ranking.entries.count - shown), " more)\n");
    return ((const struct line *)pfa_ranked_item(&ranking, 0))->largest;
}

void pfa_write_lines_section(struct report *report)
{
    static const struct line_table tables[] = {
        { "Still live, by line:", "Live", pfa_measure_live },
        { "Growth since the mark, by line:", "Growth", pfa_measure_change },
        { "Live at the peak, by line:", "At peak", pfa_measure_at_peak },
        { "Allocated, freed or not, by line:", "Allocated", pfa_measure_allocated },
    };
    pfa_write_title(report, "Source lines");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        bool is_known = tables[i].measure != pfa_measure_change || report->snapshot->mark_time != 0;
        if (is_known && pfa_write_line_table(report, &tables[i], report->most_rows))
            write_char(report->out, '\n');
    }
}
