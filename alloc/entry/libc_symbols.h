/* Serves those who look malloc up in libc itself: plugins opened with RTLD_DEEPBIND, and callers of
 * dlsym with a handle. Otherwise they would mix glibc's heap with ours. */
#pragma once

/* Points the allocator's entries in libc's symbol table, in memory, at our functions. Does nothing
 * unless we stand in for libc's allocator, or if the table cannot be made writable. */
void pfa_redirect_libc_symbols(void);
