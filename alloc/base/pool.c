/* Carves records from aligned pages, each with its own free list. */
#include "alloc/base/pool.h"

#include "alloc/base/metadata.h"
#include "alloc/base/os.h"

enum { CACHE_BATCH = 8, CACHE_CAPACITY = 4 * CACHE_BATCH };

/* Atomic because a racing reader may still look at a free record. */
static void *_Atomic *link_of(const struct pool *pool, void *record)
{
    return (void *)((char *)record + pool->link_offset);
}

static void push(const struct pool *pool, void **list, void *record)
{
    /* Pairs with the walker's acquire: who sees the link also sees the generation that changed. */
    STORE_RELEASE(*link_of(pool, record), *list);
    atomic_signal_fence(memory_order_release); /* A fork must not catch the list half linked. */
    *list = record;
}

static void *pop(const struct pool *pool, void **list)
{
    void *record = *list;
    *list = LOAD(*link_of(pool, record));
    atomic_signal_fence(memory_order_release);
    STORE(*link_of(pool, record), NULL);
    return record;
}

static bool is_full(const struct pool *pool, const struct pool_page *page)
{
    return offset_of_record(pool, page->taken + 1) > POOL_PAGE_SIZE;
}

static void *take_locked(struct pool *pool)
{
    struct pool_page *page = pool->with_room;
    if (!page) {
        page = pfa_metadata_allocate(POOL_PAGE_SIZE, POOL_PAGE_SIZE);
        if (!page)
            return NULL;
        page->next = pool->all;
        pool->all = pool->with_room = page;
    }
    page->taken++;
    if (is_full(pool, page))
        pool->with_room = page->next_with_room;
    if (page->free_records)
        return pop(pool, &page->free_records);
    size_t index = LOAD(page->carved);
    STORE(page->carved, index + 1);
    return (char *)page + offset_of_record(pool, index);
}

static void purge_if_empty(struct pool_page *page)
{
    if (page->taken != 0)
        return;
    size_t kept = pfa_os_page_size();
    pfa_os_purge((char *)page + kept, POOL_PAGE_SIZE - kept);
    page->free_records = NULL;
    STORE(page->carved, 0);
}

static void give_locked(struct pool *pool, void *record)
{
    struct pool_page *page = (void *)align_down((uintptr_t)record, POOL_PAGE_SIZE);
    if (is_full(pool, page)) {
        page->next_with_room = pool->with_room;
        pool->with_room = page;
    }
    push(pool, &page->free_records, record);
    if (--page->taken == 0 && pool->returns_memory && page != pool->last_emptied) {
        if (pool->last_emptied)
            purge_if_empty(pool->last_emptied);
        pool->last_emptied = page;
    }
}

void *pfa_pool_take(struct pool *pool)
{
    lock_acquire(&pool->lock);
    void *record = take_locked(pool);
    lock_release(&pool->lock);
    return record;
}

void pfa_pool_give(struct pool *pool, void *record)
{
    lock_acquire(&pool->lock);
    give_locked(pool, record);
    lock_release(&pool->lock);
}

int pfa_pool_visit(const struct pool *pool, int (*visit)(void *record, void *context),
                   void *context)
{
    int outcome = 0;
    for (struct pool_page *page = pool->all; page && outcome == 0; page = page->next) {
        for (size_t i = 0, carved = page->carved; i < carved && outcome == 0; i++)
            outcome = visit((char *)page + offset_of_record(pool, i), context);
    }
    return outcome;
}

static SLOW_PATH void restock(struct pool *pool, struct pool_cache *cache)
{
    lock_acquire(&pool->lock);
    for (cache->count = 0; cache->count < CACHE_BATCH; cache->count++) {
        void *record = take_locked(pool);
        if (!record)
            break;
        push(pool, &cache->first, record);
    }
    lock_release(&pool->lock);
}

void *pfa_pool_take_cached(struct pool *pool, struct pool_cache *cache)
{
    if (!cache->first)
        restock(pool, cache);
    if (!cache->first)
        return NULL;
    cache->count--;
    return pop(pool, &cache->first);
}

void pfa_pool_give_cached(struct pool *pool, struct pool_cache *cache, void *record)
{
    if (cache->count >= CACHE_CAPACITY)
        pfa_pool_flush(pool, cache);
    push(pool, &cache->first, record);
    cache->count++;
}

SLOW_PATH void pfa_pool_flush(struct pool *pool, struct pool_cache *cache)
{
    if (!cache->first)
        return;
    lock_acquire(&pool->lock);
    while (cache->first)
        give_locked(pool, pop(pool, &cache->first));
    cache->count = 0;
    lock_release(&pool->lock);
}
