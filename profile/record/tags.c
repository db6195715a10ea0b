/* The per-thread tag, and the table of names. */
#include "profile/record/tags.h"

#include "alloc/base/metadata.h"
#include "profalloc.h"

#include <string.h>

enum { OVERFLOW_TAG = 1, CHAIN_BITS = 10 };

struct lock pfa_tags_lock;
RANK_LOCK(pfa_tags_lock, RANK_RECORDS);
/* Written under the lock. */
static SPARSE_TABLE const struct tag *_Atomic chains[1 << CHAIN_BITS];
SPARSE_TABLE const struct tag *_Atomic pfa_tags[MOST_TAGS];
static _Atomic uint16_t next_id = OVERFLOW_TAG + 1;

THREAD_LOCAL const char *pfa_thread_tag;

static const struct tag *find(const struct tag *tag, const char *name, size_t length)
{
    while (tag && (strncmp(tag->name, name, length) != 0 || tag->name[length] != '\0'))
        tag = tag->next;
    return tag;
}

static const struct tag *add(const struct tag *_Atomic *chain, const char *name, size_t length)
{
    struct tag *tag = next_id < MOST_TAGS
                          ? pfa_metadata_allocate(sizeof *tag + length + 1, _Alignof(struct tag))
                          : NULL;
    if (!tag)
        return NULL;
    tag->next = *chain;
    tag->id = next_id++;
    memcpy(tag->name, name, length);
    pfa_tags[tag->id] = tag;
    *chain = tag;
    return tag;
}

uint16_t pfa_current_tag(void)
{
    const char *name = pfa_thread_tag;
    if (!name || !*name)
        return NO_TAG;
    /* By content, since a buffer may hold one name now and another later. */
    size_t length = 0;
    uint64_t hash = 0;
    for (; name[length] && length < LONGEST_TAG; length++)
        hash = hash * 31 + (unsigned char)name[length];
    const struct tag *_Atomic *chain = &chains[hash_word(hash) >> (64 - CHAIN_BITS)];
    const struct tag *tag = find(*chain, name, length);
    if (!tag) {
        lock_acquire(&pfa_tags_lock);
        if (!(tag = find(*chain, name, length)))
            tag = add(chain, name, length);
        lock_release(&pfa_tags_lock);
    }
    return tag ? tag->id : OVERFLOW_TAG;
}

const char *pfa_tag_name(uint16_t id)
{
    const struct tag *tag = pfa_tags[id];
    return tag ? tag->name : id == OVERFLOW_TAG ? OVERFLOW_TAG_NAME : NULL;
}

const char *profalloc_set_tag(const char *tag)
{
    const char *previous = pfa_thread_tag;
    pfa_thread_tag = tag;
    return previous;
}
