/* Returns the free pages of slabs that have survivors, but that nothing is drawn from any more. */
#pragma once

#include "alloc/heap/rack.h"

/* The resident bytes of the small slabs that no chunk that is out takes up. Reads every rack. */
size_t pfa_idle_unused_bytes(void);

/* Makes one of the class's partial slabs idle, and purges its free pages unless they are few.
 * Returns false if none has gone undrawn for `sweeps`. Call it under the rack's lock, which it
 * releases, and under the conditions of pages/release.h. */
bool pfa_idle_purge_one(struct rack *rack, unsigned size_class, uint32_t sweeps);
