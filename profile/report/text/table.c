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
    if (kind != COLUMN_SMALL_AMOUNT)
        CELL(table, "");
    if (table->report->is_sampled)
        CELL(table, "+/-");
    CELL(table, "Count");
    if (table->report->is_sampled)
        CELL(table, "+/-");
}

static const char *plus_sign(enum column_kind kind, double value)
{
    return kind == COLUMN_CHANGE && value >= 0.5 ? "+" : "";
}

void pfa_add_amount(struct table *table, enum column_kind kind,
                    const struct profalloc_amount *amount)
{
    CELL(table, plus_sign(kind, amount->bytes), WHOLE(amount->bytes));
    if (kind != COLUMN_SMALL_AMOUNT)
        CELL(table, plus_sign(kind, amount->bytes), HUMAN_SIZE(amount->bytes));
    if (table->report->is_sampled)
        CELL(table, BYTES_MARGIN(amount));
    CELL(table, plus_sign(kind, amount->count), WHOLE(amount->count));
    if (table->report->is_sampled)
        CELL(table, COUNT_MARGIN(amount));
}

void pfa_add_headings(struct table *table, const struct column *columns)
{
    for (const struct column *column = columns; column->kind != COLUMN_END; column++) {
        if (column->kind <= COLUMN_CHANGE)
            pfa_add_amount_headings(table, column->kind, column->heading);
        else
            CELL(table, column->heading);
    }
}

void pfa_add_share(struct table *table, double part, double whole)
{
    unsigned percent = pfa_percent(part, whole);
    CELL(table, percent == 0 && part > 0 ? "<1" : UNSIGNED(percent), "%");
}

static void add_field(struct table *table, const struct column *column,
                      const struct profalloc_usage *usage)
{
    const void *field = (const char *)usage + column->offset;
    const void *total_field = (const char *)table->report->snapshot->total + column->offset;
    const struct profalloc_amount *amount = field, *total = total_field;
    switch (column->kind) {
    case COLUMN_SHARE:
        pfa_add_share(table, amount->bytes, total->bytes);
        break;
    case COLUMN_KEPT:
        pfa_add_share(table, amount->count, usage->allocated.count);
        break;
    case COLUMN_SIZE:
        CELL(table, UNSIGNED(*(const uint64_t *)field));
        break;
    case COLUMN_DURATION:
        CELL(table, *(const double *)field > 0 ? DURATION(*(const double *)field) : "-");
        break;
    default:
        pfa_add_amount(table, column->kind, amount);
    }
}

void pfa_add_usage(struct table *table, const struct column *columns,
                   const struct profalloc_usage *usage)
{
    for (const struct column *column = columns; column->kind != COLUMN_END; column++)
        add_field(table, column, usage);
}
