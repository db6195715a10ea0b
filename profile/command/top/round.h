/* One round of `profalloc top`: a row for each process, against its first reading. */
#pragma once

#include "profile/command/host/process_list.h"
#include "profile/inspect/symbols/symbolize.h"

#include <stdio.h>

/* Figures are in bytes. Texts are raw, as the process chose them. */
struct top_row {
    int process_id;
    const char *user, *command;
    double resident, resident_change, live, live_change;
    double speed;       /* of the larger of the two growths, each second */
    double limit_share; /* of its cgroup's limit that its RSS is; 0 without a limit */
    bool has_heap;      /* false if its malloc is another's */
    /* The line that grew most, or else holds most. Either may be empty. */
    const char *function, *place;
};

struct round {
    struct arena arena;
    struct list rows; /* the fastest-growing first */
    size_t foreign_count, unreadable_count;
    char *first_problem; /* of the unreadable */
    double seconds;      /* since the first round */
};

/* Starts zeroed but for `chosen`, which is empty for all processes. */
struct survey_of_host {
    struct list chosen;
    struct first_reading *first_readings;
    size_t first_reading_count;
    uint64_t first_round_at, last_round_at;
    struct symbol_cache symbols;
};

/* Free it by its arena. */
struct round take_round(struct survey_of_host *survey);

/* ---- top_table.c ----
 * A round as text. */

/* In characters. SIZE_MAX is no limit. */
struct screen_size {
    size_t width, height;
};

/* On a screen that is refreshed, each line clears its own rest, and the last has no newline. */
void print_round(FILE *out, const struct round *round, struct screen_size size, bool is_refreshed);
