/* A hash table of records that come and go. It grows and shrinks a bucket at a time (linear
 * hashing), so no change takes long. One thread at a time changes it, and any may search it. */
#pragma once

#include "alloc/base/base.h"

/* In a pool's record, so that a search that strays onto a reused record still follows a link. */
struct chain_link {
    struct chain_link *_Atomic next;
    uint32_t hash; /* for the writer */
};

/* A page is a multiple of every system's. Past the last one, chains just get longer. */
enum { BUCKETS_PER_PAGE = 8192, BUCKET_PAGES = 1024 };

/* Starts zeroed. */
struct chain_table {
    _Alignas(CACHE_LINE) _Atomic size_t bucket_count;
    struct chain_link *_Atomic *pages[BUCKET_PAGES];
    size_t count;
};

/* The table takes the low bits of a hash, and hash_word spreads a key over the high ones. */
FAST_PATH uint32_t chain_hash(uint64_t key)
{
    return (uint32_t)(hash_word(key) >> 32);
}

FAST_PATH struct chain_link *_Atomic *chain_bucket(const struct chain_table *table, size_t index)
{
    return &table->pages[index / BUCKETS_PER_PAGE][index % BUCKETS_PER_PAGE];
}

FAST_PATH size_t chain_index(uint32_t hash, size_t bucket_count)
{
    size_t half = (size_t)1 << highest_bit(bucket_count), index = hash & (2 * half - 1);
    return index < bucket_count ? index : index - half;
}

/* A search that overlaps a change may miss its record, or meet one that has left: check what it
 * finds, and look again under the lock. These loads pair with the stores in chain_table.c. */
FAST_PATH struct chain_link *chain_first(const struct chain_table *table, uint32_t hash)
{
    size_t bucket_count = LOAD_ACQUIRE(table->bucket_count);
    if (UNLIKELY(bucket_count == 0))
        return NULL;
    return LOAD_ACQUIRE(*chain_bucket(table, chain_index(hash, bucket_count)));
}

FAST_PATH struct chain_link *chain_next(const struct chain_link *link)
{
    return LOAD_ACQUIRE(link->next);
}

/* After this has once succeeded, adding cannot fail. */
bool pfa_chains_prepare(struct chain_table *table);
void pfa_chains_add(struct chain_table *table, struct chain_link *link, uint32_t hash);
void pfa_chains_remove(struct chain_table *table, struct chain_link *link);

/* What each record adds to a table that has not shrunk. */
enum { BUCKETS_PER_RECORD = 2, CHAIN_BYTES_PER_RECORD = BUCKETS_PER_RECORD * sizeof(void *) };
