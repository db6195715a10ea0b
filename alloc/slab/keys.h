/* A free chunk holds a key in its first word, so that a double free never gives it to two callers.
 *
 * free writes the key, and malloc checks it as it clears it. A chunk that was freed twice is in two
 * places, and whichever hands it out second finds the key gone. So does a slab that is about to
 * lose the chunk's page.
 *
 * free's fast path does not read the key, which would make it wait for a cold chunk. The slow paths
 * and realloc do, but only as a hint. A destructor that runs twice writes over the key. And
 * compilers store registers that they know nothing of, as in an empty std::optional, so a live
 * chunk can have a key that we left in one.
 *
 * A page that has not been used yet, or was purged, is blank: its chunks have no keys. free is
 * diverted from such a page to the bitmap, and the keys are written when the page is first drawn.
 */
#pragma once

#include "alloc/base/profiler_hooks.h"
#include "alloc/slab/slab.h"

typedef uint64_t __attribute__((may_alias)) key_word;

/* Random for each process, and set before its first chunk is handed out. */
extern INTERNAL struct quiet_word pfa_first_key;
void pfa_keys_choose(void);

/* Each class has its own, since an address can pass from one class to another. */
static inline uint64_t key_of(unsigned size_class)
{
    return LOAD(pfa_first_key.value) + size_class;
}

FAST_PATH void write_key(void *chunk, uint64_t key)
{
    *(key_word *)chunk = key;
}

FAST_PATH bool has_key(const void *chunk, uint64_t key)
{
    return *(const key_word *)chunk == key;
}

/* 0 if it has the key. Unlike a comparison, this leaves the key in no register. */
FAST_PATH uint64_t without_key(const void *chunk, uint64_t key)
{
    uint64_t rest = *(const key_word *)chunk ^ key;
    COMPUTE_ONCE(rest);
    return rest;
}

_Noreturn void pfa_keys_refuse(const void *chunk);

FAST_PATH void *take_key(void *chunk, uint64_t key)
{
    if (UNLIKELY(!has_key(chunk, key)))
        pfa_keys_refuse(chunk);
    write_key(chunk, 0);
    return chunk;
}

/* The pages of a small slab that the bytes [from, to) touch. There is at least one byte. */
static inline uint64_t pages_over(size_t from, size_t to)
{
    return bitmap_span(from / SMALLEST_PAGE, (to - 1) / SMALLEST_PAGE + 1);
}

/* The next two run under the lock of the slab's rack. */

/* Gives keys to the chunks that start in blank pages, from the chunk `first` on. */
void pfa_keys_fill(struct slab *slab, uint64_t pages, size_t first);

/* Makes pages blank in which every chunk is free. Their keys are still to be wiped. */
void pfa_keys_make_blank(struct slab *slab, uint64_t pages);

/* Takes the keys of the chunks that start in the pages, and aborts if one has none. */
void pfa_keys_wipe(const struct slab *slab, uint64_t pages);
