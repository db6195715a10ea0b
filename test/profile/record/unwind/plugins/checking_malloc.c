/* Preloaded under a real program, checks the stacks of its first mallocs against libgcc's. */
#include "profile/support/options.h"
#include "test/profile/record/unwind/oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_CHECKS = 10000 };

void *__libc_malloc(size_t size);

static THREAD_LOCAL bool is_busy;
static _Atomic unsigned check_count, cut_short_count;
static _Atomic uint32_t highest_id = LOST_STACK_ID;

void *malloc(size_t size)
{
    if (!is_busy && check_count < MOST_CHECKS) {
        is_busy = true;
        const struct stack_record *record =
            capture_checked(__builtin_return_address(0), DEFAULT_STACK_DEPTH);
        if (!record)
            abort();
        check_count++;
        cut_short_count += record->is_truncated && record->depth < DEFAULT_STACK_DEPTH;
        highest_id = GREATER(highest_id, record->id);
        is_busy = false;
    }
    return __libc_malloc(size);
}

__attribute__((constructor)) static void start(void)
{
    pfa_capture_start();
}

__attribute__((destructor)) static void finish(void)
{
    is_busy = true;
    dprintf(STDERR_FILENO, "stacks %u, cut short %u\n", highest_id - LOST_STACK_ID,
            cut_short_count);
}
