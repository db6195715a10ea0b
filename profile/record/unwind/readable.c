/* Probes memory through the kernel, and learns the extent of each thread's own stack. */
#include "profile/record/unwind/readable.h"

#include "alloc/base/os.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>

/* A stack pointer further than this below the known stack is taken to be on another one. */
#define LONGEST_GAP (8 * MIB)

THREAD_LOCAL struct window pfa_own_stack;
/* An unreadable page below the thread's own stack, or 0. */
static THREAD_LOCAL uintptr_t stack_floor;
/* The thread on the stack that the kernel made. In a forked child it may be gone. */
static _Atomic pthread_t first_thread;

bool pfa_is_readable(uintptr_t address)
{
    int error = pfa_os_compare_word(align_down(address, sizeof(uint32_t)), 0);
    return error == 0 || error == EAGAIN;
}

bool pfa_word_is(uintptr_t address, uint32_t value)
{
    return pfa_os_compare_word(address, value) == 0;
}

static bool has_process_id(void)
{
    return pfa_os_thread_id() == pfa_os_process_id();
}

void pfa_note_first_thread(void)
{
    if (has_process_id())
        first_thread = pthread_self();
}

/* An address above every frame: the kernel puts its random bytes at the top of the first stack,
 * and glibc puts a thread's descriptor at the top of each other one. */
static uintptr_t own_stack_top(void)
{
    bool is_first = first_thread ? first_thread == pthread_self() : has_process_id();
    return is_first ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self();
}

/* Goes upward, because a probe below the first stack would make it grow. */
static bool joins_own_stack(uintptr_t page)
{
    if (page <= stack_floor || pfa_own_stack.low - page > LONGEST_GAP)
        return false;
    for (page += PROBE_STEP; page < pfa_own_stack.low; page += PROBE_STEP) {
        if (!pfa_is_readable(page)) {
            stack_floor = page;
            return false;
        }
    }
    return true;
}

struct window pfa_window_find(uintptr_t sp)
{
    if (pfa_own_stack.high == 0) {
        uintptr_t top_page = align_down(own_stack_top(), PROBE_STEP);
        /* Short of the page's end, which may be a chunk's start that a scan would take as held. */
        pfa_own_stack = (struct window){ top_page, top_page + PROBE_STEP - sizeof(uintptr_t) };
    }
    uintptr_t page = align_down(sp, PROBE_STEP);
    if (joins_own_stack(page))
        pfa_own_stack.low = page;
    return window_holds(&pfa_own_stack, sp) ? pfa_own_stack
                                            : (struct window){ page, page + PROBE_STEP };
}

bool pfa_window_move(struct window *window, uintptr_t address)
{
    uintptr_t page = align_down(address, PROBE_STEP);
    if (window_holds(&pfa_own_stack, address))
        *window = pfa_own_stack;
    else if (pfa_is_readable(address))
        *window = (struct window){ page == window->high ? window->low : page, page + PROBE_STEP };
    else
        return false;
    return true;
}
