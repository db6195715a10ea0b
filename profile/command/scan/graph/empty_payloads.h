/* A program may hold a chunk only by a pointer past its header: to a flexible array, or to what
 * new T[n] returns. If the payload is empty, that is the chunk's end, and the next chunk's start.
 */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* No header is larger. Each pointer to the start of such a chunk is an edge, even a repeated one.
 */
enum { LARGEST_HEADER = 64 };

/* Sets the bit in `is_doubted` of each unreached chunk that may be held in that way. */
void doubt_empty_payloads(const struct graph *graph, const struct chunks *chunks,
                          const uint64_t *is_reached, uint64_t *is_doubted);
