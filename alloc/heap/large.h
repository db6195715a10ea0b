/* Large chunks, which have a span to themselves, and huge ones, which have a mapping. */
#pragma once

#include "alloc/heap/heap.h"

/* Returns the chunk's slab, or NULL. The chunk is live and not yet offered for sampling. */
struct slab *pfa_large_allocate(struct heap *heap, size_t size, size_t alignment, bool is_zeroed);

/* The chunk's sample, if it had one, has been vacated. The heap may be NULL. */
void pfa_large_free(struct heap *heap, struct slab *slab);

/* Makes a large chunk fit a size that is also large, without copying. A huge one may move. */
bool pfa_large_resize(struct slab *slab, size_t size);
