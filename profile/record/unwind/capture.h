/* Turns the calling thread's stack into a stack id. Runs inside malloc: it never allocates from
 * the heap, takes no loader lock, keeps errno, and is not re-entered on one thread. */
#pragma once

#include "alloc/base/base.h"

/* `caller` is the return address of the entry point that the program called. It becomes frame #0,
 * and the frames inside it are dropped. Returns LOST_STACK_ID if the stack cannot be kept.
 * Until the caller gives it a use, the stack may go; see pfa_stack_change_use. */
uint32_t pfa_capture_stack(const void *caller, unsigned depth);

/* Runs once, in the library's constructor. Captures may come earlier. */
void pfa_capture_start(void);
