/* A fault in AddressSanitizer's order and line shapes, for stderr and for the reports alike. */
#pragma once

#include "profile/inspect/snapshot/faults.h"
#include "profile/support/writer.h"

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
