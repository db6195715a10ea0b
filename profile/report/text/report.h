/* The state of one text report, and the phrases that its sections share. Running out of scratch
 * memory makes output incomplete, never wrong in form; the arena records it. */
#pragma once

#include "profalloc.h"
#include "profile/report/rows.h"
#include "profile/report/text/figures.h"

/* ---- origins.c ----
 * A site is called by its origin: the line of the program that asked for the memory. Where sites
 * share an origin, this finds the caller that tells them apart. */

/* The number of the origin among the frames, or the count of frames if there is none. */
size_t pfa_origin_number(const struct profalloc_stack *stack);

/* Starts zeroed. */
struct origins {
    struct map by_line;
};

void pfa_note_origin(struct arena *arena, struct origins *origins,
                     const struct profalloc_stack *stack);

/* The first frame beyond the origin that the noted stacks with this origin do not all share.
 * NULL if there is none. */
const struct profalloc_frame *pfa_telling_caller(const struct origins *origins,
                                                 const struct profalloc_stack *stack);

/* ---- report.c ---- */

struct site_state {
    bool is_named, is_stack_shown;
};

struct report {
    struct writer *out;
    const struct profalloc_snapshot *snapshot;
    struct arena *scratch;
    bool is_sampled;
    size_t most_rows;   /* of a table or a list */
    bool numbers_sites; /* as S1, S2..., because their stacks are in the report */
    bool is_brief;      /* the short report, which shows one stack */

    struct site_state *sites;                    /* by index */
    struct frame_text *frame_texts;              /* by index */
    struct origins origins;                      /* filled when the first site is named */
    struct list lines;                           /* filled for the first table of them */
    const struct profalloc_stack *leading_stack; /* of the first row of the findings, or NULL */
    bool has_unsampled_lead; /* some table's first row is of chunks without a sample */
    struct list unnamed_modules;
    struct map is_module_noted;
    struct writer draft; /* text on its way to the scratch arena */
};

/* Fails for want of memory. Sets no limit on rows. Sites whose stacks read the same are one in
 * the report's snapshot. */
bool pfa_open_report(struct report *report, struct writer *out,
                     const struct profalloc_snapshot *snapshot, struct arena *scratch);

/* Returns what was written to the draft, and empties it. NULL if it could not be kept. */
const char *pfa_keep_draft(struct report *report);

void pfa_write_title(struct report *report, const char *title);

/* Says so, and returns true, if the program uses another malloc. */
bool pfa_write_unseen_heap(struct report *report);

/* Whether the figures are exact or sampled, and a line for each thing that they miss. */
void pfa_write_basis(struct report *report);

/* "1500 bytes (1.46 KiB) in 3 allocation(s)", with margins if it is an estimate. `total` is NULL
 * unless the amount is a part of one. */
void pfa_write_amount(struct report *report, const struct profalloc_amount *amount,
                      const struct profalloc_amount *total);

/* "1.46 KiB", or "1.46 KiB +/- 200 B". */
void pfa_write_estimate(struct report *report, const struct profalloc_amount *amount,
                        bool is_change);

/* "~" if the amount rests on too few samples for its margins to be trusted. */
const char *pfa_roughness(const struct profalloc_amount *amount);

/* Of a margin that reaches down to 0, only the upper end is given, and never one above the total's;
 * but a change can be negative. Of one that reaches well past the total, only the lower end is. */
struct margin {
    struct figure in_table; /* "200 B", "~200 B", "max 3 KiB", "min 1 KiB"; "-" without a sample */
    struct figure in_prose; /* " +/- 200 B", " at most 3 KiB" */
    bool is_zero, is_bound;
};

struct margin pfa_bytes_margin(const struct profalloc_amount *amount,
                               const struct profalloc_amount *total, bool is_change);
struct margin pfa_count_margin(const struct profalloc_amount *amount,
                               const struct profalloc_amount *total, bool is_change);

/* "1.46 KiB +/- 200 B; count +/- 3" */
void pfa_write_margins(const struct report *report, struct writer *out,
                       const struct profalloc_amount *amount, const struct profalloc_amount *total);

/* These four write to the output or the draft. "S3", whose stack the report then owes. */
void pfa_write_site_number(struct report *report, struct writer *out,
                           const struct profalloc_site *site);

/* "load_table table.c:41" */
void pfa_write_origin(struct report *report, struct writer *out,
                      const struct profalloc_stack *stack);

/* The same, after "[program] " in a sum of several. */
void pfa_write_site_origin(struct report *report, struct writer *out,
                           const struct profalloc_site *site);

/* "S3 load_table table.c:41" or "S4 add_node tree.c:9 <- parse parse.c:70" */
void pfa_write_site_name(struct report *report, struct writer *out,
                         const struct profalloc_site *site);

/* A stack of the snapshot, and a blank line. */
void pfa_write_report_stack(struct report *report, const struct profalloc_stack *stack);
/* Of that, the program's own innermost frames. */
void pfa_write_brief_stack(struct report *report, const struct profalloc_stack *stack);
void pfa_write_site_stack(struct report *report, const struct profalloc_site *site);

/* Remembers the module of a frame that has no name. The frame may be NULL. */
void pfa_note_if_unnamed(struct report *report, const struct profalloc_frame *frame);
void pfa_write_unnamed_modules(struct report *report);
