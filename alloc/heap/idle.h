/* Returns the free pages of slabs that have survivors, but that nothing is drawn from any more. */
#pragma once

#include "alloc/heap/rack.h"

/* Whether partial slabs have enough free memory to be worth the huge pages that this splits. */
bool pfa_idle_purging_is_worthwhile(void);

/* Makes one of the class's partial slabs idle, and purges it if it is mostly free. Returns false if
 * none has gone undrawn for `sweeps`. */
bool pfa_idle_purge_one(struct rack *rack, unsigned size_class, uint32_t sweeps);
