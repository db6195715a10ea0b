/* Permanent memory for records that are packed end to end. When every allocation is recorded, page
 * faults cost more than unwinding does, so a store that has grown large moves to huge pages. */
#pragma once

#include "alloc/base/base.h"

/* Starts zeroed. Used by one thread at a time. */
struct store {
    uintptr_t cursor, limit;
    size_t used_bytes;
};

/* Zeroed and aligned for a pointer, or NULL. `size` is small beside a huge page. */
void *pfa_store_allocate(struct store *store, size_t size);

/* Zeroed, on a cache line, and in huge pages if large enough, as all of it will be touched. */
void *pfa_allocate_dense(size_t size);
