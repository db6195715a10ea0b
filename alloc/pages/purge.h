/* Returns free units to the system, without a thread of its own.
 *
 * What exceeds an allowance goes as it is freed, so a burst leaves even a program that then idles.
 * The allowance grows when such memory is soon needed again. The rest goes once it has aged. */
#pragma once

#include "alloc/pages/segment.h"

/* Memory is purged between one and two periods after it was freed. */
#define AGEING_PERIOD (NANOSECONDS_PER_SECOND / 2)

/* Housekeeping starts no new piece of work after this long in one call. A piece is at most one huge
 * page, which takes less than this again. */
#define LONGEST_STEP (NANOSECONDS_PER_MILLISECOND * 2 / 5)

/* Free memory up to this much stays, whatever the allowance. Set by mallopt. */
extern INTERNAL _Atomic size_t pfa_kept_bytes;

/* Under the segments' lock. */
void pfa_purge_note_taking(size_t clean_units);

/* Purges what is over the allowance, for one step or until `freed_bytes` have gone. */
void pfa_purge_excess(size_t freed_bytes);

/* Purges the whole pages of a range in a span that is in use. */
void pfa_purge_within_span(struct segment *segment, char *start, size_t size);

/* Call the first once a period, and then the second until it returns true. */
void pfa_purge_start_ageing(void);
bool pfa_purge_aged(uint64_t deadline);

/* Takes as long as it takes. Returns whether any memory or address space went. */
bool pfa_purge_everything(void);

/* For a long span that fitted in no resident hole. Purges as much, where those holes would
 * otherwise raise the peak of RSS. Under the segments' lock, which it drops meanwhile. */
void pfa_purge_holes(size_t clean_units);
