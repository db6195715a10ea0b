/* Returns free memory to the system, without a thread of its own.
 *
 * What exceeds an allowance goes as it is freed, so a burst leaves even a program that then idles.
 * The allowance grows when such memory is soon needed again. The rest goes once it has aged. */
#pragma once

#include "alloc/pages/segment.h"

/* Memory is purged between one and two periods after it was freed. */
#define AGEING_PERIOD (NANOSECONDS_PER_SECOND / 2)

/* A thread looks at the clock at least once in this many ticks. A refill is one tick, or all of
 * them while there is much to return, in case the program has gone quiet. */
enum { TICKS_PER_UPKEEP = 32 };
extern INTERNAL struct quiet_word pfa_ticks_per_refill;

/* These two run under the segments' lock. The second may drop it for a time. */
void pfa_purge_note_taking(size_t clean_units);
void pfa_purge_excess(struct segment *segment, size_t from, size_t to);

/* Whether that much unused memory is over the allowance. */
bool pfa_purge_is_worthwhile(size_t bytes);

/* Purges the whole pages of a range in a span that is in use. */
void pfa_purge_within_span(struct segment *segment, char *start, size_t size);

/* Call once a period. */
void pfa_purge_aged(void);

/* Returns whether there was anything to purge. */
bool pfa_purge_everything(void);
