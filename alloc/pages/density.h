/* Chooses the page size for chunks that span several pages. */
#pragma once

#include "alloc/pages/spans.h"

/* A span of new memory, on huge pages if the program has been seen to fill such chunks. */
struct span pfa_span_take_by_density(size_t units, size_t alignment);
