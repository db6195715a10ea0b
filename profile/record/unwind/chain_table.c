/* Adds to and removes from the chains, and splits or joins a few buckets each time. */
#include "profile/record/unwind/chain_table.h"

#include "alloc/base/metadata.h"
#include "alloc/base/os.h"

#define PAGE_BYTES (BUCKETS_PER_PAGE * sizeof(void *))

/* One small page. */
enum { FEWEST_BUCKETS = 512 };

static bool has_page(struct chain_table *table, size_t index)
{
    size_t page = index / BUCKETS_PER_PAGE;
    if (page < BUCKET_PAGES && !table->pages[page])
        table->pages[page] = pfa_metadata_allocate(PAGE_BYTES, pfa_os_page_size());
    return page < BUCKET_PAGES && table->pages[page];
}

bool pfa_chains_prepare(struct chain_table *table)
{
    if (LOAD(table->bucket_count) == 0 && has_page(table, 0))
        STORE_RELEASE(table->bucket_count, FEWEST_BUCKETS);
    return LOAD(table->bucket_count) != 0;
}

static void push(struct chain_table *table, struct chain_link *link, size_t bucket_count)
{
    struct chain_link *_Atomic *bucket = chain_bucket(table, chain_index(link->hash, bucket_count));
    STORE_RELEASE(link->next, LOAD(*bucket));
    STORE_RELEASE(*bucket, link);
}

/* Sets the number of buckets, which changes the homes of one bucket's records only. */
static void resize(struct chain_table *table, size_t bucket_count, size_t changed_index)
{
    struct chain_link *_Atomic *bucket = chain_bucket(table, changed_index);
    struct chain_link *link = LOAD(*bucket);
    STORE_RELEASE(*bucket, NULL);
    for (struct chain_link *next; link; link = next) {
        next = LOAD(link->next);
        push(table, link, bucket_count);
    }
    STORE_RELEASE(table->bucket_count, bucket_count);
}

void pfa_chains_add(struct chain_table *table, struct chain_link *link, uint32_t hash)
{
    size_t buckets = LOAD(table->bucket_count);
    link->hash = hash;
    push(table, link, buckets);
    table->count++;
    for (int i = 0; i < BUCKETS_PER_RECORD; i++, buckets++) {
        if (buckets >= BUCKETS_PER_RECORD * table->count || !has_page(table, buckets))
            break;
        resize(table, buckets + 1, buckets - ((size_t)1 << highest_bit(buckets)));
    }
}

void pfa_chains_remove(struct chain_table *table, struct chain_link *link)
{
    size_t buckets = LOAD(table->bucket_count);
    struct chain_link *_Atomic *at = chain_bucket(table, chain_index(link->hash, buckets));
    while (LOAD(*at) != link)
        at = &LOAD(*at)->next;
    STORE_RELEASE(*at, LOAD(link->next));
    STORE_RELEASE(link->next, NULL);
    table->count--;
    /* Only at half the fill that makes it grow, so that a steady table does neither. */
    while (buckets > FEWEST_BUCKETS + table->count * BUCKETS_PER_RECORD * 2) {
        buckets--;
        resize(table, buckets, buckets);
        if (buckets % BUCKETS_PER_PAGE == 0)
            pfa_os_purge((void *)table->pages[buckets / BUCKETS_PER_PAGE], PAGE_BYTES);
    }
}
