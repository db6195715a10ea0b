/* Keeps the allocator and the profiler whole across fork. */
#pragma once

/* Registers the handlers, unless that is done. */
void pfa_fork_start(void);
