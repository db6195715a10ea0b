/* Large chunks, which have a span to themselves, and huge ones, which have a mapping. */
#pragma once

#include "alloc/heap/heap.h"

/* Cleared by mallopt, so that a freed chunk of any size can stay for reuse. */
extern INTERNAL _Atomic bool pfa_maps_huge_chunks;
/* Set by mallopt, for a program that counts on glibc unmapping every block above some size. */
extern INTERNAL _Atomic bool pfa_watches_all_chunks;
extern INTERNAL _Atomic size_t pfa_huge_chunks, pfa_huge_bytes;

/* Returns a chunk that is live and not yet offered for sampling, or NULL. At most its usable bytes
 * are zeroed. */
void *pfa_large_allocate(struct heap *heap, size_t size, size_t alignment, size_t zeroed_bytes);

/* For a chunk that is being freed. Its pages may go, under the conditions of pages/release.h. */
void pfa_large_end_advice(struct slab *slab);

/* Takes a chunk that is out and not marked, into the heap's tlab if there is room. The heap may be
 * NULL. Returns how many bytes went back to a rack or the system. */
size_t pfa_large_free(struct heap *heap, struct slab *slab, void *chunk);

/* Takes a chunk that is out and has no key into the rack's cache, or gives its memory back. */
void pfa_large_return(struct rack *rack, void *chunk);

/* Makes a large chunk fit a size that is also large, without copying. A huge one may move. */
bool pfa_large_resize(struct slab *slab, size_t size);
