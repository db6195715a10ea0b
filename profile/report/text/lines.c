/* The tables of source lines. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

/* In place of a site's index. */
#define MAPPING_SITE SIZE_MAX

/* The lines of one table, each with the site that has most of its figure. */
struct line {
    const struct profalloc_usage *usage;
    const struct profalloc_site *largest, *suspect;
    size_t site_count;
    bool may_be_noise;
};

static bool may_be_noise(const struct profalloc_usage *usage)
{
    return usage->change.bytes <= usage->change.bytes_margin;
}

/* A large cache that is in balance can seem to grow by more than a small leak does, so what is sure
 * comes first. But not a crumb of the whole, however sure. */
static double score_growth(const struct profalloc_usage *usage, const struct profalloc_usage *total)
{
    enum { CRUMB_PART = 10 };
    if (usage->change.bytes < 1)
        return UNRANKED;
    bool is_crumb =
        usage->change.bytes * CRUMB_PART < total->change.bytes - total->change.bytes_margin;
    return may_be_noise(usage) || is_crumb ? usage->change.bytes * 0x1p-64 : usage->change.bytes;
}

static void write_name(struct report *report, const void *item)
{
    const struct line *line = item;
    struct writer *out = &report->draft;
    pfa_write_site_origin(report, out, line->largest);
    if (line->site_count > 1)
        SAY(out, ", by ", UNSIGNED(line->site_count), " stacks");
    if (line->largest->index == MAPPING_SITE) {
        write_text(out, " (mmap)");
    } else if (report->numbers_sites) {
        write_text(out, line->site_count > 1 ? " (most by " : " (");
        pfa_write_site_number(report, out, line->largest);
        write_char(out, ')');
    }
    if (line->suspect) {
        write_text(out, ", perhaps from ");
        pfa_write_origin(report, out, line->suspect->stack);
    }
    write_text(out, line->may_be_noise ? "; may be noise" : "");
}

/* For chunks without a sample: the site that has allocated most of their size, if any has. */
static const struct profalloc_site *suspect_for(const struct profalloc_snapshot *snapshot,
                                                const struct profalloc_site *unsampled)
{
    const struct profalloc_site *best = NULL;
    double most = 0;
    if (!unsampled->stack->is_unsampled || unsampled->part_count == 0)
        return NULL;
    const struct profalloc_part *wanted = unsampled->parts[0];
    for (size_t i = 0; i < snapshot->site_count && wanted->chunk_size != 0; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        if (site->stack->is_unsampled ||
            (site->program && unsampled->program && strcmp(site->program, unsampled->program) != 0))
            continue;
        for (size_t j = 0; j < site->part_count; j++) {
            const struct profalloc_part *part = site->parts[j];
            bool has_size = part->chunk_size == wanted->chunk_size ||
                            part->type->size_class == wanted->chunk_size;
            if (has_size && part->usage->allocated.count > most) {
                most = part->usage->allocated.count;
                best = site;
            }
        }
    }
    return best;
}

static struct line line_of(const struct site_group *group, size_t measure)
{
    struct line line = { .usage = group->usage,
                         .largest = group->sites[0],
                         .may_be_noise = measure == MEASURE(change) && may_be_noise(group->usage) };
    for (size_t i = 0; i < group->site_count; i++) {
        struct profalloc_amount amount = pfa_measure(group->sites[i]->usage, measure);
        if (amount.bytes == 0 && amount.count == 0)
            continue;
        if (line.site_count++ == 0 ||
            amount.bytes > pfa_measure(line.largest->usage, measure).bytes)
            line.largest = group->sites[i];
    }
    return line;
}

/* A mapping site that has changed, as a line of one site. */
struct mapping_line {
    struct site_group group;
    struct profalloc_usage usage;
    struct profalloc_site site;
    const struct profalloc_site *sites[1];
};

static struct list with_mappings(struct report *report)
{
    struct list groups = { 0 };
    for (size_t i = 0; i < report->lines.count; i++)
        pfa_list_append(report->scratch, &groups, report->lines.items[i]);
    struct list mappings = pfa_mapping_lines(report->scratch, report->snapshot);
    for (size_t i = 0; i < mappings.count; i++) {
        const struct profalloc_mapping_site *site = mappings.items[i];
        struct mapping_line *line =
            site->resident_change != 0 ? ARENA_NEW(report->scratch, struct mapping_line, 1) : NULL;
        if (!line)
            continue;
        *line = (struct mapping_line){
            { &line->usage, line->sites, 1 },
            { .change = { .bytes = (double)site->resident_change } },
            { .index = MAPPING_SITE, .stack = site->stack, .usage = &line->usage },
            { &line->site }
        };
        pfa_list_append(report->scratch, &groups, line);
    }
    return groups;
}

const struct profalloc_stack *pfa_write_line_table(struct report *report, struct line_table table,
                                                   size_t most_rows)
{
    if (report->lines.count == 0)
        report->lines = pfa_source_lines(report->scratch, report->snapshot);
    struct column size = { COLUMN_HUMAN_SIZE, table.heading, table.measure },
                  share = { COLUMN_SHARE, "Share", table.measure },
                  count = { COLUMN_COUNT, "Count", table.measure };
    struct layout layout = { table.caption, .columns = { size, share, count } };
    if (table.measure == MEASURE(change))
        layout = (struct layout){ table.caption, .columns = { size, count },
                                  .score_within = score_growth };
    if (table.measure == RESIDENT)
        layout = (struct layout){ table.caption,
                                  .columns = { { COLUMN_ROUGH_SIZE, table.heading, RESIDENT },
                                               share,
                                               COLUMN(HUMAN_SIZE, "In use", live),
                                               count } };
    bool has_mappings =
        table.measure == MEASURE(change) && !table.has_total && report->snapshot->memory_at_mark;
    struct list groups = has_mappings ? with_mappings(report) : report->lines;
    struct rows rows = { groups.items,
                         groups.count,
                         offsetof(struct site_group, usage),
                         "Allocated at",
                         "line",
                         write_name,
                         table.has_total ? report->snapshot->total : NULL };
    struct leaders leaders = pfa_choose_leaders(report, rows, &layout, most_rows);
    struct line *lines = ARENA_NEW(report->scratch, struct line, leaders.count);
    if (!lines || leaders.count == 0)
        return NULL;
    for (size_t i = 0; i < leaders.count; i++) {
        lines[i] = line_of(leaders.items[i], table.measure);
        lines[i].suspect = suspect_for(report->snapshot, lines[i].largest);
        leaders.items[i] = &lines[i];
    }
    report->has_unsampled_lead |= lines[0].largest->stack->is_unsampled != 0;
    rows.usage_offset = offsetof(struct line, usage);
    pfa_write_leaders(report, rows, &layout, &leaders);
    return (lines[0].suspect ? lines[0].suspect : lines[0].largest)->stack;
}

void pfa_write_lines_section(struct report *report)
{
    static const struct line_table tables[] = {
        { "Still live, by line:", "Live", MEASURE(live), true },
        { "Growth since the mark, by line:", "Growth", MEASURE(change), true },
        { "Live at the peak, by line:", "At peak", MEASURE(at_peak), true },
        { "Allocated, freed or not, by line:", "Allocated", MEASURE(allocated), true },
    };
    pfa_write_title(report, "Source lines");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        bool is_known = tables[i].measure != MEASURE(change) || report->snapshot->mark_time != 0;
        if (is_known && pfa_write_line_table(report, tables[i], report->most_rows))
            write_char(report->out, '\n');
    }
}
