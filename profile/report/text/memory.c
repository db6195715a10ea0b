/* The sections on why resident memory exceeds the live bytes. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

static const struct layout pinning_table = {
    "Sites whose few survivors (Count) pin the free bytes of mostly empty slabs:",
    .columns = { COLUMN(AMOUNT, "Pinned", pinned), COLUMN(SMALL_AMOUNT, "Live bytes", live),
                 COLUMN(KEPT, "Kept", live) },
};

static void add_share(struct table *table, uint64_t bytes, const char *name)
{
    double resident = (double)table->report->snapshot->memory->resident;
    CELL(table, UNSIGNED(bytes));
    CELL(table, HUMAN_SIZE((double)bytes));
    pfa_add_share(table, (double)bytes, resident);
    pfa_end_row(table, name);
}

bool pfa_is_outside_split(const struct profalloc_memory *memory)
{
    return (memory->stacks | memory->files | memory->shared | memory->anonymous) != 0;
}

void pfa_write_memory_section(struct report *report)
{
    const struct profalloc_memory *memory = report->snapshot->memory;
    if (memory->resident == 0)
        return;
    struct table table = { .report = report };
    CELL(&table, "Bytes");
    CELL(&table, "");
    CELL(&table, "Share");
    pfa_end_row(&table, "Use");
    add_share(&table, memory->live, "live: what the program asked for");
    add_share(&table, memory->rounding, "rounding: up to size classes");
    add_share(&table, memory->slab_free, "free in slabs: between live chunks");
    add_share(&table, memory->cached, "cached: empty, and soon returned to the system");
    add_share(&table, memory->metadata, "metadata: of the allocator and the profiler");
    add_share(&table, memory->outside, "outside the allocator: not from malloc");
    if (pfa_is_outside_split(memory)) {
        add_share(&table, memory->stacks, "  of that, stacks");
        add_share(&table, memory->files, "  of that, code and other files");
        add_share(&table, memory->shared, "  of that, shared memory");
        add_share(&table, memory->anonymous, "  of that, anonymous mappings");
    }
    add_share(&table, memory->resident, TOTAL_ROW);

    pfa_write_title(report, "Resident memory (RSS)");
    pfa_write_table(&table);
    if (memory->untouched != 0)
        SAY(report->out, "Another ", UNSIGNED(memory->untouched), " bytes (",
            HUMAN_SIZE((double)memory->untouched),
            ") of live chunks are not resident: never touched, or swapped out.\n");
    if (!report->snapshot->is_exact)
        write_text(report->out, "The split between live and rounding is an estimate.\n");
    write_char(report->out, '\n');
    pfa_write_rows(report, pfa_site_rows(report), &pinning_table);
}

static void write_mapping_name(struct report *report, struct writer *out,
                               const struct profalloc_mapping_site *site)
{
    if (report->numbers_sites)
        SAY(out, "M", UNSIGNED(site->index + 1), " ");
    pfa_write_origin(report, out, site->stack);
}

/* A core cannot tell what was resident. */
static void add_mapping_figures(struct table *table, const struct profalloc_mapping_site *site)
{
    CELL(table, table->report->snapshot->is_from_core ? "-" : HUMAN_SIZE((double)site->resident));
    CELL(table, HUMAN_SIZE((double)site->mapped));
    CELL(table, UNSIGNED(site->count));
}

static const struct profalloc_stack *
write_mappings(struct report *report, const struct profalloc_mapping_site *const *sites,
               size_t count, size_t most_rows)
{
    if (count == 0)
        return NULL;
    struct table table = { .report = report };
    CELL(&table, "Resident");
    CELL(&table, "Mapped");
    CELL(&table, "Count");
    pfa_end_row(&table, "Mapped at");
    struct profalloc_mapping_site others = { 0 };
    for (size_t i = 0; i < LESSER(count, most_rows); i++) {
        add_mapping_figures(&table, sites[i]);
        write_mapping_name(report, &report->draft, sites[i]);
        pfa_end_row(&table, "");
    }
    for (size_t i = most_rows; i < count; i++)
        add_mapping_site(&others, sites[i]);
    if (most_rows < count) {
        add_mapping_figures(&table, &others);
        pfa_end_others_row(&table, count - most_rows, "site");
    }
    write_text(report->out, "The program's own calls of mmap for anonymous memory:\n");
    pfa_write_table(&table);
    return sites[0]->stack;
}

const struct profalloc_stack *pfa_write_mapping_table(struct report *report, size_t most_rows)
{
    struct list lines = pfa_mapping_lines(report->scratch, report->snapshot);
    return write_mappings(report, (const void *)lines.items, lines.count, most_rows);
}

void pfa_write_mappings_section(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    if (snapshot->mapping_site_count == 0)
        return;
    pfa_write_title(report, "Mappings");
    write_mappings(report, snapshot->mapping_sites, snapshot->mapping_site_count,
                   report->most_rows);
    write_char(report->out, '\n');
    for (size_t i = 0; i < LESSER(snapshot->mapping_site_count, report->most_rows); i++) {
        write_mapping_name(report, report->out, snapshot->mapping_sites[i]);
        write_char(report->out, '\n');
        pfa_write_report_stack(report, snapshot->mapping_sites[i]->stack);
    }
}
