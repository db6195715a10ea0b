/* The section on why resident memory exceeds the live bytes. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

static const struct site_table pinning_table = {
    "Sites whose few survivors (Count) pin the free bytes of mostly empty slabs:",
    pfa_score_pinned,
    { COLUMN(AMOUNT, "Pinned", pinned), COLUMN(SMALL_AMOUNT, "Live bytes", live),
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
    add_share(&table, memory->outside, "outside the allocator: code, stacks, other mappings");
    add_share(&table, memory->resident, "--total--");

    pfa_write_title(report, "Resident memory (RSS)");
    pfa_write_table(&table);
    if (memory->untouched != 0)
        SAY(report->out, "Another ", UNSIGNED(memory->untouched), " bytes (",
            HUMAN_SIZE((double)memory->untouched),
            ") of live chunks are not resident: never touched, or swapped out.\n");
    if (!report->snapshot->is_exact)
        write_text(report->out, "The split between live and rounding is an estimate.\n");
    write_char(report->out, '\n');
    pfa_write_site_table(report, &pinning_table);
}
