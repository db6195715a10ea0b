/* Writes call stacks in AddressSanitizer's line shapes. Needs no memory and takes no lock. */
#pragma once

#include "profalloc.h"
#include "profile/support/writer.h"

/* A line for each frame, and one more if the stack was cut or lost. NULL counts as lost. */
void pfa_write_stack(struct writer *out, const struct profalloc_stack *stack);

/* The pieces of that, for a caller that keeps the text of each frame. */
void pfa_write_frame_number(struct writer *out, size_t number);
void pfa_write_frame(struct writer *out, const struct profalloc_frame *frame);
void pfa_write_stack_end(struct writer *out, const struct profalloc_stack *stack);

/* A frame in a few words, for a table: "load_table table.c:41". NULL stands for a lost stack. */
void pfa_write_short_frame(struct writer *out, const struct profalloc_frame *frame);

/* A paragraph on how to get the names or lines that the first rows lack, if they lack any.
 * `first_row` may be NULL. */
void pfa_write_name_hints(struct writer *out, const struct profalloc_snapshot *snapshot,
                          const struct profalloc_stack *first_row);
