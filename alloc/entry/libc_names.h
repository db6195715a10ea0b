/* glibc's other names for its allocator. A program's own malloc may call them, so they must never
 * go through the plain names, which that program has taken over. */
#pragma once

#include "alloc/base/base.h"

#include <malloc.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
EXPORTED void *__libc_malloc(size_t size);
EXPORTED void *__libc_calloc(size_t count, size_t size);
EXPORTED void *__libc_realloc(void *chunk, size_t size);
EXPORTED void *__libc_memalign(size_t alignment, size_t size);
EXPORTED void *__libc_valloc(size_t size);
EXPORTED void *__libc_pvalloc(size_t size);
EXPORTED void __libc_free(void *chunk);
EXPORTED struct mallinfo __libc_mallinfo(void);
EXPORTED int __libc_mallopt(int parameter, int value);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* Weak, because programs written for older C libraries bring their own. */
EXPORTED __attribute__((weak)) void cfree(void *chunk);

/* glibc has no second name for these. */
void *pfa_reallocarray(void *chunk, size_t count, size_t size);
int pfa_posix_memalign(void **result, size_t alignment, size_t size);

/* ---- libc_symbols.c ----
 * Serves those who look malloc up in libc itself: plugins opened with RTLD_DEEPBIND, and callers of
 * dlsym with a handle. Otherwise they would mix glibc's heap with ours. */

/* Points the allocator's entries in libc's symbol table, in memory, at our functions. Does nothing
 * unless we stand in for libc's allocator, or if the table cannot be made writable. */
void pfa_redirect_libc_symbols(void);
