/* Wraps sigaltstack. Many programs give the kernel the only pointer to that stack, where no scan
 * for leaks could see it, so each thread keeps a copy. */
#include "alloc/base/base.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static THREAD_LOCAL void *volatile signal_stack;

/* Like libc's, it does not allocate or block, and may run in a signal handler. */
EXPORTED __attribute__((weak)) int sigaltstack(const stack_t *restrict stack,
                                               stack_t *restrict old_stack)
{
    int result = (int)syscall(SYS_sigaltstack, stack, old_stack);
    if (result == 0 && stack)
        signal_stack = stack->ss_flags & SS_DISABLE ? NULL : stack->ss_sp;
    return result;
}
