/* Tables: columns of figures, as wide as they need to be, and then a name. */
#pragma once

#include "profile/report/text/report.h"

/* Starts with only `report` set. The first row is the headings. */
struct table {
    struct report *report;
    struct list cells;
    size_t column_count;
};

/* Adds one cell, made of all these strings. */
#define CELL(table, ...) pfa_add_cell(table, (const char *const[]){ __VA_ARGS__, NULL })
void pfa_add_cell(struct table *table, const char *const *texts);

void pfa_add_share(struct table *table, double part, double whole);

/* Ends a row with its name: what is in the report's draft, and then `text`. */
void pfa_end_row(struct table *table, const char *text);

#define TOTAL_ROW "--total--"

/* Ends the row that sums those left out: "(3 other site(s))". */
void pfa_end_others_row(struct table *table, size_t count, const char *noun);

void pfa_write_table(const struct table *table);

enum column_kind {
    COLUMN_END,
    /* Of an amount. The first three have margins if it is sampled. */
    COLUMN_AMOUNT,       /* bytes, a human size and a count */
    COLUMN_SMALL_AMOUNT, /* bytes and a count */
    COLUMN_HUMAN_SIZE,
    COLUMN_ROUGH_SIZE, /* a human size whose margin is not known */
    COLUMN_COUNT,
    COLUMN_SHARE, /* its bytes, as a share of the table's */
    COLUMN_KEPT,  /* its count, as a share of the allocated */
    /* Of other members. */
    COLUMN_SIZE,     /* a uint64_t */
    COLUMN_DURATION, /* a double */
};

void pfa_add_amount_headings(struct table *table, enum column_kind kind, const char *heading);
void pfa_add_amount(struct table *table, enum column_kind kind,
                    const struct profalloc_amount *amount);

/* What to show of a struct profalloc_usage. A list of these ends with one that is zeroed. */
struct column {
    enum column_kind kind;
    const char *heading;
    size_t offset;
};

#define COLUMN(kind, heading, field)                                    \
    {                                                                   \
        COLUMN_##kind, heading, offsetof(struct profalloc_usage, field) \
    }

void pfa_add_headings(struct table *table, const struct column *columns);
void pfa_add_usage(struct table *table, const struct column *columns,
                   const struct profalloc_usage *usage, const struct profalloc_usage *whole);
