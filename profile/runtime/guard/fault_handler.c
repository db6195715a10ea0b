/* Takes a fault from the signal to the guards, and from its record to stderr. */

#include "alloc/base/kernel.h"
#include "alloc/entry/guard/guards.h"
#include "profile/record/fault_record.h"
#include "profile/record/root.h"
#include "profile/record/sampler.h"
#include "profile/report/text/figures.h"
#include "profile/report/text/stack.h"
#include "profile/runtime/guard/fault_signal.h"
#include "profile/runtime/triggers/run_log.h"
#include "profile/runtime/triggers/standard_error.h"
#include "profile/support/arena.h"
#include "profile/support/options.h"
#include "profile/support/writer.h"

#ifdef __x86_64__
#include "profile/runtime/guard/arch/x86_64.h"
#else
#include "profile/runtime/guard/arch/aarch64.h"
#endif

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define OWN_STACK_SIZE (256 * KIB)
/* A report that fits is one write, which other threads' output does not cut into. */
#define REPORT_BUFFER_SIZE (32 * KIB)

INTERNAL void pfa_call_on_stack(void *argument, void (*function)(void *), void *top);
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl pfa_call_on_stack\n"
        ".hidden pfa_call_on_stack\n"
        ".type pfa_call_on_stack, %function\n"
        "pfa_call_on_stack:\n"
        ".cfi_startproc\n" CALL_ON_STACK_CODE ".cfi_endproc\n"
        ".size pfa_call_on_stack, . - pfa_call_on_stack\n"
        ".popsection");

/* Returns the mask before. */
static uint64_t set_signal_mask(uint64_t mask)
{
    uint64_t before = 0;
    SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, (long)&mask, (long)&before, sizeof mask);
    return before;
}

/* The thread's stack may be a small alternate one. The caller has blocked every signal: the kernel
 * would take that stack for unused, and put the next handler's frame over this one's. */
static void call_on_own_stack(void (*function)(void *), void *argument)
{
    char *stack = pfa_os_map(OWN_STACK_SIZE, 0);
    if (stack) {
        pfa_call_on_stack(argument, function, stack + OWN_STACK_SIZE);
        pfa_os_unmap(stack, OWN_STACK_SIZE);
    } else {
        function(argument);
    }
}

static void write_report(void *record)
{
    struct own_work own_work = pfa_report_begin();
    struct arena arena = { 0 };
    pfa_run_log_note(RUN_FAULTED, "");
    char *buffer = ARENA_NEW(&arena, char, REPORT_BUFFER_SIZE);
    int descriptor = pfa_stderr_find();
    if (buffer && descriptor >= 0) {
        struct writer out = pfa_writer_to_descriptor(descriptor, buffer, REPORT_BUFFER_SIZE);
        pfa_stream_limit_waits();
        pfa_write_fault_record(&out, &arena, record);
        pfa_writer_flush(&out);
    }
    pfa_arena_free(&arena);
    pfa_report_end(own_work);
}

void pfa_profiler_announce_fault(const struct fault_record *record)
{
    uint64_t mask = set_signal_mask(UINT64_MAX);
    call_on_own_stack(write_report, (void *)record);
    set_signal_mask(mask);
    if (pfa_options.guard.aborts)
        abort();
}

struct bad_access {
    const void *address;
    const ucontext_t *context;
    bool may_wait, can_go_on;
};

static void handle_access(void *argument)
{
    struct bad_access *bad = argument;
    int errno_before = errno;
    bad->can_go_on = pfa_guard_handle_access(bad->address, access_of(bad->context),
                                             faulting_instruction(bad->context), bad->may_wait);
    errno = errno_before;
}

/* On the thread's own stack a fault is handled like a call of malloc, under the program's mask. In
 * either case the return from the handler restores the mask. */
static bool claim(const siginfo_t *info, void *context)
{
    struct bad_access bad = { .address = info->si_addr, .context = context };
    /* The pool's pages are never executable, so a jump into one is not the guards' doing. */
    if (!is_guarded(bad.address) || bad.address == faulting_instruction(context) ||
        pfa_guard_is_programs_page(bad.address))
        return false;
    const stack_t *alternate = &bad.context->uc_stack;
    bad.may_wait = (uintptr_t)&bad - (uintptr_t)alternate->ss_sp >= alternate->ss_size;
    uint64_t handlers_mask =
        set_signal_mask(bad.may_wait ? bad.context->uc_sigmask.__val[0] : UINT64_MAX);
    if (bad.may_wait)
        handle_access(&bad);
    else
        call_on_own_stack(handle_access, &bad);
    if (!bad.can_go_on)
        set_signal_mask(handlers_mask);
    return bad.can_go_on;
}

/* The command says it for the processes that it runs. */
static void tell_if_limit_was_reached(void)
{
    int descriptor =
        pfa_guard_status.unguarded != 0 && !pfa_options.run_log ? pfa_stderr_find() : -1;
    if (descriptor < 0)
        return;
    char buffer[256];
    struct writer out = pfa_writer_to_descriptor(descriptor, buffer, sizeof buffer);
    SAY(&out, "profalloc: ", UNSIGNED(pfa_guard_status.unguarded),
        " allocation(s) went unguarded; the limit is ", UNSIGNED(pfa_guard_status.limit),
        " live blocks, and PROFALLOC_GUARD=all,limit=N raises it\n");
    pfa_writer_flush(&out);
}

static void check_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    if (pfa_locks_held == 0)
        pfa_guard_check_at_exit();
    tell_if_limit_was_reached();
}

void pfa_fault_handler_start(void)
{
    const struct guard_options *options = &pfa_options.guard;
    if (options->mode == GUARD_OFF)
        return;
    if (!pfa_faults_start() || !pfa_fault_signal_take(claim) || !pfa_guards_start(options)) {
        COMPLAIN(STDERR_FILENO, "ignoring PROFALLOC_GUARD: there is no address space for its pool, "
                                "or SIGSEGV cannot be handled");
        return;
    }
    pfa_root.faults = &pfa_fault_table;
    pfa_root.guards = &pfa_guard_status;
    pfa_stderr_note();
    on_exit(check_at_exit, NULL);
}
