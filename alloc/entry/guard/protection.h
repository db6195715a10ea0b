/* Opens and closes the pool's pages. A closed page is inaccessible, has no memory, and reads as
 * zero once it is opened. All is under the guards' lock, and takes whole pages. */
#pragma once

#include "alloc/base/base.h"

/* How many mappings the kernel lets a process have. */
size_t pfa_most_mappings(void);

/* Pages that are closed by their protection cost two mappings for each open range. Linux 6.13 can
 * instead put markers in the page tables, which cost none, but which stop gcore from copying the
 * rest of the mapping. Returns whether they will be used. */
bool pfa_pages_try_markers(void);

/* Closed pages, or NULL. The first `open_bytes` are open for good. */
char *pfa_pages_reserve(size_t size, size_t open_bytes);

/* Whether the program has asked for its memory to be locked, which the pool's is not. */
bool pfa_pages_would_be_locked(void);

/* Comes before any page below `end` is opened. */
bool pfa_pages_prepare(const char *end);

bool pfa_pages_open(char *start, size_t size);

/* Opens them with `length` bytes already at `to`, so that no thread sees them without. It
 * alone needs no lock. */
bool pfa_pages_open_with(char *start, size_t size, const char *to, const char *bytes,
                         size_t length);

/* Makes open pages readable, if the program has protected them. */
void pfa_pages_unprotect(char *start, size_t size);

/* `are_plain` says that nothing has been done to them but pfa_pages_open. */
bool pfa_pages_close(char *start, size_t size, bool are_plain);
