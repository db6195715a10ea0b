/* Puts sites, types or threads in order of some figure, and lists the leading sites. */
#pragma once

#include "profile/report/text/table.h"

/* The score of something that has no place in a ranking. Others are 0 or more. */
#define UNRANKED (-1.0)

/* Starts zeroed. */
struct ranking {
    struct list entries;
};

void pfa_rank(struct report *report, struct ranking *ranking, const void *item, double score);
/* Highest score first; ties keep their order. Returns how many fit the report's limit. */
size_t pfa_sort_ranking(struct report *report, struct ranking *ranking);
const void *pfa_ranked_item(const struct ranking *ranking, size_t place);

typedef double score_function(const struct profalloc_usage *usage);
score_function pfa_score_live, pfa_score_allocated, pfa_score_at_peak, pfa_score_pinned;

/* The bytes of an amount that has any allocation, even of 0 bytes. */
double pfa_score_amount(const struct profalloc_amount *amount);

/* Live bytes; those that hold nothing follow by bytes allocated. Never UNRANKED. */
double pfa_score_held(const struct profalloc_amount *live,
                      const struct profalloc_amount *allocated);

struct ranking pfa_rank_sites(struct report *report, score_function *score);

enum { MOST_SITE_COLUMNS = 4 };

struct site_table {
    const char *caption; /* the lines above it; NULL for a bare list, which has no total either */
    score_function *score;
    struct column columns[MOST_SITE_COLUMNS + 1];
};

/* Writes nothing if no site has a place in it. */
void pfa_write_site_table(struct report *report, const struct site_table *layout);
