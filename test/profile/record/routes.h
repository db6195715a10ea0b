/* Allocates from as many different stacks as there are numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Calls malloc below `turns` frames, each of which two bits of `route` pick: the lowest bits pick
 * the innermost. The frames after the 32nd repeat. */
void *allocate_along(uint64_t route, unsigned turns, size_t size);
