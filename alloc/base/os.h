/* The system calls behind the allocator. None changes errno or is a cancellation point. Pages that
 * the program has used go back through pages/release.h instead.
 * docs/sandboxes.md lists those that malloc and free may make. */
#pragma once

#include "alloc/base/base.h"

#define HUGE_PAGE_SIZE (2 * MIB)

/* Cleared by the user's option, before any thread starts. */
extern INTERNAL bool pfa_allows_huge_pages;

size_t pfa_os_page_size(void);

/* Zeroed memory, or NULL. An alignment of 0 means that of a page. */
void *pfa_os_map(size_t size, size_t alignment);
void pfa_os_unmap(void *start, size_t size);
bool pfa_os_has_room_for(size_t size);
/* Whether the pages of a range differ in protection, locking, policy or advice. The page after the
 * range must be mapped. */
bool pfa_os_is_split(const void *start, size_t size);

/* Returns pages to the system, after which they read as zero. Fails on locked memory. */
bool pfa_os_purge(void *start, size_t size);
/* Tries it on a new page. It fails under mlockall, and some emulators only pretend. */
bool pfa_os_can_purge(void);
/* Whether madvise reaches the kernel, past any filter. This test costs no page fault. */
bool pfa_os_hears_purges(void);
/* With huge pages not allowed, this always turns them off. */
void pfa_os_use_huge_pages(void *start, size_t size, bool wanted);

/* Fails if it would have to split a mapping at vm.max_map_count. */
bool pfa_os_keep_in_cores(void *start, size_t size, bool is_kept);

/* Has the kernel read a word, so any address is safe. Returns 0 if it equals `value`, EAGAIN if it
 * does not, and another errno if it cannot be read. */
int pfa_os_compare_word(uintptr_t address, uint32_t value);

/* For reports only. Any range is allowed; what is not mapped is not resident. */
size_t pfa_os_resident_bytes(const void *start, size_t size);

/* Monotonic nanoseconds. The coarse clock is cheaper, and moves every few milliseconds. */
uint64_t pfa_os_time(void);
uint64_t pfa_os_coarse_time(void);

/* The coarse clock, for short intervals only: it wraps around. */
static inline uint32_t coarse_milliseconds(void)
{
    return (uint32_t)(pfa_os_coarse_time() / NANOSECONDS_PER_MILLISECOND);
}

/* For the start of the process only. */
unsigned pfa_os_processors(void);

/* Neither makes a system call once the library has started. A vfork child gets its parent's. */
int pfa_os_thread_id(void);
int pfa_os_process_id(void);
void pfa_os_after_fork_in_child(void);

/* False where it cannot tell. */
bool pfa_os_thread_is_gone(int process_id, int thread_id);
