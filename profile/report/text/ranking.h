/* Tables of sites, source lines or threads: the leading rows, one for all the others, and the
 * total that they add up to. */
#pragma once

#include "profile/report/text/table.h"

/* The score of something that has no row of its own. Others are 0 or more. */
#define UNRANKED (-1.0)

typedef double score_function(const struct profalloc_usage *usage);

/* The bytes of an amount that has any allocation, even of 0 bytes. */
double pfa_score_amount(const struct profalloc_amount *amount);

/* Live bytes; those that hold nothing follow by bytes allocated. Never UNRANKED. */
double pfa_score_held(const struct profalloc_amount *live,
                      const struct profalloc_amount *allocated);

/* Pointers to anything that has a member `usage`. */
struct rows {
    const void *items;
    size_t count, usage_offset;
    const char *heading, *noun;
    void (*write_name)(struct report *report, const void *item); /* to the draft */
    const struct profalloc_usage *total;                         /* NULL for no such row */
};

struct rows pfa_site_rows(const struct report *report);

enum { MOST_COLUMNS = 5 };

struct layout {
    const char *caption;   /* the line above it, or NULL */
    score_function *score; /* NULL for the bytes of the first column */
    struct column columns[MOST_COLUMNS + 1];
    /* Takes the place of `score` where the whole heap's figures matter. */
    double (*score_within)(const struct profalloc_usage *usage,
                           const struct profalloc_usage *total);
    uint64_t least_score; /* of a row of its own */
};

struct leaders {
    const void **items; /* highest score first; ties keep their order */
    size_t count;
    size_t other_count; /* of the remaining rows that have a figure in some column */
    struct profalloc_usage others, all;
};

struct leaders pfa_choose_leaders(struct report *report, struct rows rows,
                                  const struct layout *layout, size_t most);

/* Writes nothing if there is no leader. */
void pfa_write_leaders(struct report *report, struct rows rows, const struct layout *layout,
                       const struct leaders *leaders);

/* Both of those, and a blank line. */
void pfa_write_rows(struct report *report, struct rows rows, const struct layout *layout);

/* One amount of the sites that `is_chosen` marks by index, or of all if that is NULL. */
void pfa_write_chosen_sites(struct report *report, const char *heading, size_t measure,
                            const bool *is_chosen);
