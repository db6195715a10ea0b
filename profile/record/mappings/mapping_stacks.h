/* Keeps the mappings' stacks in the depot, and their number within a bound. Used under the table's
 * lock. */
#pragma once

#include "alloc/base/base.h"

enum { MOST_MAPPING_STACKS = 8192 };

/* Returns the id that a new record is to have: `id`, or LOST_STACK_ID if there is no room for
 * another stack, or 0 if the stack has gone since it was captured. */
uint32_t pfa_mapping_stack_hold(uint32_t id);
void pfa_mapping_stack_release(uint32_t id);
