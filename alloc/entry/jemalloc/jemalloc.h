/* The functions that jemalloc's manual adds to the standard ones. docs/other-allocators.md says
 * what each does here. They are weak, because a program that links the archive may have its own. */
#pragma once

#include "alloc/base/base.h"

#define JEMALLOC_NAME EXPORTED __attribute__((weak))

JEMALLOC_NAME void *mallocx(size_t size, int flags);
JEMALLOC_NAME void *rallocx(void *chunk, size_t size, int flags);
JEMALLOC_NAME size_t xallocx(void *chunk, size_t size, size_t extra, int flags);
JEMALLOC_NAME size_t sallocx(const void *chunk, int flags);
JEMALLOC_NAME size_t nallocx(size_t size, int flags);
JEMALLOC_NAME void dallocx(void *chunk, int flags);
JEMALLOC_NAME void sdallocx(void *chunk, size_t size, int flags);

/* These three return 0 or an errno. A MIB is a name as numbers, one for each of its parts. */
JEMALLOC_NAME int mallctl(const char *name, void *old, size_t *old_size, void *new,
                          size_t new_size);
JEMALLOC_NAME int mallctlnametomib(const char *name, size_t *mib, size_t *length);
JEMALLOC_NAME int mallctlbymib(const size_t *mib, size_t length, void *old, size_t *old_size,
                               void *new, size_t new_size);

typedef void text_writer(void *context, const char *text);
JEMALLOC_NAME void malloc_stats_print(text_writer *write, void *context, const char *options);
JEMALLOC_NAME extern text_writer *malloc_message;
