/* The program's own function, called with each sample and its free. */
#pragma once

#include "alloc/base/lock.h"
#include "profalloc.h"

typedef void hook_function(const struct profalloc_chunk *chunk, void *context);

extern INTERNAL struct lock pfa_hook_lock;
extern INTERNAL hook_function *_Atomic pfa_hook;

static inline bool hook_is_set(void)
{
    return UNLIKELY(LOAD(pfa_hook) != NULL);
}

void pfa_hook_call(const struct profalloc_chunk *chunk);
