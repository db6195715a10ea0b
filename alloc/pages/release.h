/* The only ways in which pages that the program has used go back to the system.
 *
 * They go through libc's own functions, because libraries such as UCX patch those to keep a cache
 * of pinned buffers true. A patch may allocate and free. So the caller holds no lock, and its
 * thread's tlabs are in no half-finished change. Functions that only take libc's names are passed
 * by, as by glibc's malloc: a tracer may hold its own lock while it calls free. None of this
 * changes errno. */
#pragma once

#include "alloc/base/base.h"

#include <sys/mman.h>

/* Set together at the start. Until then, and in a static program, bare system calls stand in. */
extern INTERNAL struct page_calls {
    __typeof__(madvise) *madvise;
    __typeof__(mmap) *mmap;
    __typeof__(munmap) *munmap;
    void *(*mremap)(void *start, size_t size, size_t new_size, int flags, ...);
} pfa_page_calls;

void pfa_find_libcs_page_calls(void);

/* Above 0 while the thread is in one of them. A patch's frees then start no more housekeeping. */
extern INTERNAL THREAD_LOCAL unsigned pfa_release_depth;

/* The pages then read as zero. Fails if one is locked. */
bool pfa_release_pages(void *start, size_t size);

/* The same by mapping them afresh, which also ends every lock, protection, policy and advice. */
bool pfa_renew_pages(void *start, size_t size);

void pfa_release_mapping(void *start, size_t size);

/* Returns where the mapping is now, which is aligned only to a page; or NULL if nothing changed. */
void *pfa_resize_mapping(void *start, size_t size, size_t new_size);
