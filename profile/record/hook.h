/* The program's own function, called with each sample and its free. */
#pragma once

#include "alloc/slab/chunk_header.h"
#include "profalloc.h"

typedef void hook_function(const struct profalloc_chunk *chunk, void *context);

extern INTERNAL struct lock pfa_hook_lock;
extern INTERNAL hook_function *_Atomic pfa_hook;

static inline bool hook_is_set(void)
{
    return UNLIKELY(LOAD(pfa_hook) != NULL);
}

void pfa_hook_call(const struct profalloc_chunk *chunk);

/* Fills in what the hook and the public walker show of a header. */
void pfa_chunk_add_header(struct profalloc_chunk *chunk, const struct sample *sample, uint64_t now);
