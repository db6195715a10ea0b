/* Collects cells, and lines them up. */
#include "profile/report/text/table.h"

enum { COLUMN_GAP = 2 };

static void add_draft(struct table *table)
{
    const char *text = pfa_keep_draft(table->report);
    pfa_list_append(table->report->scratch, &table->cells, (void *)(text ? text : ""));
}

void pfa_add_cell(struct table *table, const char *const *texts)
{
    pfa_say(&table->report->draft, texts);
    add_draft(table);
}

void pfa_end_row(struct table *table, const char *text)
{
    CELL(table, text);
    if (table->column_count == 0)
        table->column_count = table->cells.count;
}

void pfa_end_others_row(struct table *table, size_t count, const char *noun)
{
    SAY(&table->report->draft, "(", UNSIGNED(count), " other ", noun, "(s))");
    pfa_end_row(table, "");
}

static void write_spaces(struct writer *out, size_t count)
{
    while (count-- != 0)
        write_char(out, ' ');
}

void pfa_write_table(const struct table *table)
{
    struct writer *out = table->report->out;
    size_t *widths = ARENA_NEW(table->report->scratch, size_t, table->column_count);
    if (table->report->scratch->has_failed || table->column_count == 0)
        return;
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t *width = &widths[i % table->column_count], length = strlen(table->cells.items[i]);
        *width = GREATER(*width, length);
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *text = table->cells.items[i];
        size_t column = i % table->column_count;
        bool is_name = column + 1 == table->column_count;
        if (!is_name)
            write_spaces(out, COLUMN_GAP + widths[column] - strlen(text));
        else if (*text)
            write_spaces(out, COLUMN_GAP);
        SAY(out, text, is_name ? "\n" : "");
    }
}

void pfa_add_amount_headings(struct table *table, enum column_kind kind, const char *heading)
{
    CELL(table, heading);
    if (kind == COLUMN_AMOUNT)
        CELL(table, "");
    if (kind <= COLUMN_HUMAN_SIZE && table->report->is_sampled)
        CELL(table, "+/-");
    if (kind <= COLUMN_SMALL_AMOUNT)
        CELL(table, "Count");
    if (kind <= COLUMN_SMALL_AMOUNT && table->report->is_sampled)
        CELL(table, "+/-");
}

static void add_amount(struct table *table, enum column_kind kind,
                       const struct profalloc_amount *amount, const struct profalloc_amount *total,
                       bool is_change)
{
    const char *sign = is_change && amount->bytes >= 0.5 ? "+" : "";
    if (kind <= COLUMN_SMALL_AMOUNT)
        CELL(table, sign, WHOLE(amount->bytes));
    if (kind == COLUMN_AMOUNT || kind == COLUMN_HUMAN_SIZE)
        CELL(table, sign, HUMAN_SIZE(amount->bytes));
    if (kind <= COLUMN_HUMAN_SIZE && table->report->is_sampled)
        CELL(table, pfa_bytes_margin(amount, total, is_change).in_table.text);
    if (kind == COLUMN_COUNT && amount->count == 0 && amount->bytes != 0)
        CELL(table, "-");
    else if (kind != COLUMN_HUMAN_SIZE)
        CELL(table, is_change && amount->count >= 0.5 ? "+" : "", WHOLE(amount->count));
    if (kind <= COLUMN_SMALL_AMOUNT && table->report->is_sampled)
        CELL(table, pfa_count_margin(amount, total, is_change).in_table.text);
}

void pfa_add_amount(struct table *table, enum column_kind kind,
                    const struct profalloc_amount *amount)
{
    add_amount(table, kind, amount, amount, false);
}

void pfa_add_headings(struct table *table, const struct column *columns)
{
    for (const struct column *column = columns; column->kind != COLUMN_END; column++)
        pfa_add_amount_headings(table, column->kind, column->heading);
}

void pfa_add_share(struct table *table, double part, double whole)
{
    unsigned percent = pfa_percent(part, whole);
    CELL(table, percent == 0 && part > 0 ? "<1" : UNSIGNED(percent), "%");
}

void pfa_add_usage(struct table *table, const struct column *columns,
                   const struct profalloc_usage *usage, const struct profalloc_usage *whole)
{
    for (const struct column *column = columns; column->kind != COLUMN_END; column++) {
        if (column->kind >= COLUMN_SIZE) {
            const void *field = (const char *)usage + column->offset;
            if (column->kind == COLUMN_SIZE)
                CELL(table,
                     usage->allocated.samples != 0 ? UNSIGNED(*(const uint64_t *)field) : "-");
            else
                CELL(table, *(const double *)field > 0 ? DURATION(*(const double *)field) : "-");
            continue;
        }
        struct profalloc_amount amount = pfa_measure(usage, column->offset);
        struct profalloc_amount total = pfa_measure(table->report->snapshot->total, column->offset);
        if (column->kind == COLUMN_SHARE)
            pfa_add_share(table, amount.bytes, pfa_measure(whole, column->offset).bytes);
        else if (column->kind == COLUMN_ROUGH_SIZE)
            CELL(table, HUMAN_SIZE(amount.bytes));
        else if (column->kind == COLUMN_KEPT)
            pfa_add_share(table, amount.count, usage->allocated.count);
        else
            add_amount(table, column->kind, &amount, &total, column->offset == MEASURE(change));
    }
}
