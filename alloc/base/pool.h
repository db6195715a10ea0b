/* Fixed-size records in metadata memory. A record's address only ever holds that kind of record. */
#pragma once

#include "alloc/base/lock.h"
#include "alloc/base/os.h"

struct pool {
    size_t record_size;
    size_t alignment; /* of the first record in each page; 0 means a cache line */
    /* While a record is free the pool uses the pointer at this offset, and leaves the rest. */
    size_t link_offset;
    /* Whether free records may also turn to zeros, as their pages go back to the system. */
    bool returns_memory;

    struct lock lock;              /* covers the rest */
    struct pool_page *_Atomic all; /* append-only */
    struct pool_page *with_room;
    struct pool_page *last_emptied; /* stays resident, so that one record cannot cause thrashing */
};

/* Small, since mlockall counts every pool's first page against its limit; but several of the
 * system's pages, since the first of those always stays. */
#define POOL_PAGE_SIZE LESSER(16 * pfa_os_page_size(), 256 * KIB)

/* Written under the pool's lock. */
struct pool_page {
    struct pool_page *next, *next_with_room;
    void *free_records;
    _Atomic size_t carved; /* records that have been handed out at least once */
    size_t taken;
};

static inline size_t offset_of_record(const struct pool *pool, size_t index)
{
    return GREATER(pool->alignment, CACHE_LINE) + index * pool->record_size;
}

/* A record as it was last left, zeroed if new; or NULL. */
void *pfa_pool_take(struct pool *pool);
void pfa_pool_give(struct pool *pool, void *record);

/* Visits every record that is taken, and some that are not, until `visit` returns other than 0,
 * and returns that. Takes no lock. */
int pfa_pool_visit(const struct pool *pool, int (*visit)(void *record, void *context),
                   void *context);

/* One user's stock of a pool's records, so that it seldom takes the lock. */
struct pool_cache {
    void *first;
    int count;
};

void *pfa_pool_take_cached(struct pool *pool, struct pool_cache *cache);
void pfa_pool_give_cached(struct pool *pool, struct pool_cache *cache, void *record);
void pfa_pool_flush(struct pool *pool, struct pool_cache *cache);
