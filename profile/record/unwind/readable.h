/* Decides whether memory can be read, without reading it. Nothing here changes errno. */
#pragma once

#include "alloc/base/base.h"

/* The smallest page size. A larger page is merely asked about more than once. */
enum { PROBE_STEP = 4096 };

/* Memory that is known to be readable: at least one word of it. */
struct window {
    uintptr_t low, high;
};

/* The part of the stack that this thread was born on which is known so far. Other stacks come and
 * go, so what is learnt about them lasts for one capture. */
extern INTERNAL THREAD_LOCAL struct window pfa_own_stack;

/* Both ask the kernel, and are safe while another thread unmaps the memory. */
bool pfa_is_readable(uintptr_t address);
bool pfa_word_is(uintptr_t address, uint32_t value);

/* Called at start. Ids alone would mislead in the child of another thread's fork. */
void pfa_note_first_thread(void);

struct window pfa_window_find(uintptr_t sp);
/* Grows or moves the window to hold an aligned word, if that is readable. */
bool pfa_window_move(struct window *window, uintptr_t address);

static inline bool window_holds(const struct window *window, uintptr_t address)
{
    return address - window->low < window->high - window->low;
}

/* `sp` is in the calling thread's live stack. */
FAST_PATH struct window window_open(uintptr_t sp)
{
    return LIKELY(window_holds(&pfa_own_stack, sp)) ? pfa_own_stack : pfa_window_find(sp);
}

FAST_PATH bool window_read(struct window *window, uintptr_t address, uintptr_t *value)
{
    if (UNLIKELY(address % sizeof *value != 0) ||
        (UNLIKELY(!window_holds(window, address)) && !pfa_window_move(window, address)))
        return false;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the kernel has vouched for it */
    *value = *(const uintptr_t *)address;
    return true;
}
