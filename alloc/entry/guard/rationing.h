/* Chooses the allocations to guard, within a share of the time and a number of live chunks, and
 * evenly over call sites. */
#pragma once

#include "alloc/base/profiler_hooks.h"

struct site_record;

/* Fills in the limit in pfa_guard_status. `most_live` is what the mappings allow. */
void pfa_rationing_start(const struct guard_options *options, size_t most_live);

/* Counts one of the calling thread's looks. Returns the allocation's site if it is to be guarded,
 * or else NULL. Takes no lock. */
struct site_record *pfa_ration_choose(size_t size, const void *caller);

/* These two are under the guards' lock. The first may find that another thread took the room. */
bool pfa_ration_take(struct site_record *site, size_t size);
void pfa_ration_give_back(struct site_record *site, size_t size);

/* Charges the time since `began`, and that of the page faults which `fresh_bytes` will take. */
void pfa_ration_charge(uint64_t began, size_t fresh_bytes);
