/* Chooses the page size for chunks that span several pages. */
#pragma once

#include "alloc/pages/spans.h"

/* A span of new memory, on huge pages if the program has been seen to fill chunks of that size.
 * Its first chunk will start `offset` bytes in. */
struct span pfa_span_take_by_density(size_t units, size_t alignment, size_t chunk_size,
                                     size_t offset);
