/* Writes call stacks and faults in AddressSanitizer's line shapes. A stack needs no memory and
 * takes no lock. */
#pragma once

#include "profalloc.h"
#include "profile/inspect/snapshot/faults.h"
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

/* ---- fault_text.c ----
 * A fault in AddressSanitizer's order and line shapes, for stderr and for the reports alike. */

/* Needs no memory and takes no lock. The other two write its first and its last line. */
void pfa_write_fault(struct writer *out, const struct fault *fault);
void pfa_write_fault_headline(struct writer *out, const struct fault *fault);
void pfa_write_fault_summary(struct writer *out, const struct fault *fault);

/* How many faults were found in how many allocations, and a line for each limit that was reached.
 */
void pfa_write_guard_status(struct writer *out, const struct profalloc_guards *guards);

/* One of the calling process's, with names from the symbol tables. It runs no other program, and
 * the caller has paused sampling and cancellation. Without memory, it says only what and where. */
void pfa_write_fault_record(struct writer *out, struct arena *arena,
                            const struct fault_record *record);
