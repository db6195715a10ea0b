/* The state of one text report, and the phrases that its sections share. Running out of scratch
 * memory makes output incomplete, never wrong in form; the arena records it. */
#pragma once

#include "profalloc.h"
#include "profile/report/text/figures.h"
#include "profile/report/text/origins.h"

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
    bool is_brief;      /* long stacks show a few frames, from their origin on */

    struct site_state *sites;                    /* by index */
    struct frame_text *frame_texts;              /* by index */
    struct origins origins;                      /* filled when the first site is named */
    const struct profalloc_stack *leading_stack; /* of the first row of the findings, or NULL */
    struct list unnamed_modules;
    struct map is_module_noted;
    struct writer draft; /* text on its way to the scratch arena */
};

/* Fails for want of memory. Sets no limit on rows. */
bool pfa_open_report(struct report *report, struct writer *out,
                     const struct profalloc_snapshot *snapshot, struct arena *scratch);

/* Returns what was written to the draft, and empties it. NULL if it could not be kept. */
const char *pfa_keep_draft(struct report *report);

void pfa_write_title(struct report *report, const char *title);

/* Whether the figures are exact or sampled, and a line for each thing that they miss. */
void pfa_write_basis(struct report *report);

/* "1500 bytes (1.46 KiB) in 3 allocation(s)", with margins if it is an estimate. */
void pfa_write_amount(struct report *report, const struct profalloc_amount *amount);

/* "1.46 KiB", or "1.46 KiB +/- 200 B". */
void pfa_write_estimate(struct report *report, const struct profalloc_amount *amount);

/* Whether the amount is an estimate that has a margin. One without a sample has none. */
bool pfa_has_margin(const struct report *report, const struct profalloc_amount *amount);

/* "~" if the amount rests on too few samples for its margins to be trusted. */
const char *pfa_roughness(const struct profalloc_amount *amount);

/* What follows "+/-": a margin with its roughness, or "-" if no sample tells of one. */
struct figure pfa_figure_margin(const struct profalloc_amount *amount, struct figure margin);
struct figure pfa_figure_bytes_margin(const struct profalloc_amount *amount);
#define BYTES_MARGIN(amount) pfa_figure_bytes_margin(amount).text
#define COUNT_MARGIN(amount) \
    pfa_figure_margin(amount, pfa_figure_whole((amount)->count_margin)).text

/* Says so if `shown` is less than `count`. */
void pfa_write_left_out(struct report *report, size_t shown, size_t count, const char *noun);

/* These three write to the output or the draft. "S3", whose stack the report then owes. */
void pfa_write_site_number(struct report *report, struct writer *out,
                           const struct profalloc_site *site);

/* "load_table table.c:41" */
void pfa_write_origin(struct report *report, struct writer *out,
                      const struct profalloc_stack *stack);

/* "S3 load_table table.c:41" or "S4 add_node tree.c:9 <- parse parse.c:70" */
void pfa_write_site_name(struct report *report, struct writer *out,
                         const struct profalloc_site *site);

/* A stack of the snapshot, and a blank line. */
void pfa_write_report_stack(struct report *report, const struct profalloc_stack *stack);
void pfa_write_site_stack(struct report *report, const struct profalloc_site *site);

/* Remembers the module of a frame that has no name. The frame may be NULL. */
void pfa_note_if_unnamed(struct report *report, const struct profalloc_frame *frame);
void pfa_write_unnamed_modules(struct report *report);
