/* The system calls behind the allocator. None changes errno or is a cancellation point. */
#pragma once

#include "alloc/base/base.h"

#define HUGE_PAGE_SIZE (2 * MIB)

/* Cleared by the user's option, before any thread starts. */
extern INTERNAL bool pfa_allows_huge_pages;

size_t pfa_os_page_size(void);

/* Zeroed memory, or NULL. An alignment of 0 means that of a page. */
void *pfa_os_map(size_t size, size_t alignment);
void pfa_os_unmap(void *start, size_t size);
bool pfa_os_resize_in_place(void *start, size_t size, size_t new_size);
/* Moves the pages over the mapping at `target`. On failure the source is intact, and the target is
 * no longer the caller's. */
bool pfa_os_move(void *start, size_t size, void *target, size_t new_size);

/* Returns pages to the system, after which they read as zero. Fails on locked memory. */
bool pfa_os_purge(void *start, size_t size);
void pfa_os_use_huge_pages(void *start, size_t size, bool wanted);
/* Any range is allowed; what is not mapped is not resident. */
size_t pfa_os_resident_bytes(const void *start, size_t size);

/* Monotonic nanoseconds. The coarse clock is cheaper, and moves every few milliseconds. */
uint64_t pfa_os_time(void);
uint64_t pfa_os_coarse_time(void);

int pfa_os_thread_id(void);
bool pfa_os_thread_is_gone(int process_id, int thread_id);
