/* Memory for the allocator's and the profiler's own records. It is never unmapped, so a reader
 * that races with a record's reuse sees stale bytes and never a fault. */
#pragma once

#include "alloc/base/lock.h"

/* Opens its mapping, and never changes once it is in the list. */
struct metadata_block {
    struct metadata_block *next;
    size_t size;
};

extern INTERNAL struct metadata_block *_Atomic pfa_metadata_blocks;

/* The bytes that have been handed out. */
extern INTERNAL _Atomic size_t pfa_metadata_used;

/* Zeroed memory that lasts as long as the process, or NULL. Pages cost nothing until touched.
 * `alignment` is a power of two. */
void *pfa_metadata_allocate(size_t size, size_t alignment);

/* While it is set, the calling thread's requests fail rather than map more memory. */
extern INTERNAL THREAD_LOCAL bool pfa_metadata_is_frozen;
/* Maps more now, if requests of `size` bytes in all would have to. */
void pfa_metadata_keep_room(size_t size);

size_t pfa_metadata_resident_bytes(void);

extern INTERNAL struct lock pfa_metadata_lock;
