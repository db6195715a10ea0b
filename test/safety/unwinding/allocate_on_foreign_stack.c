/* malloc works on coroutine and signal stacks, and below code whose unwind tables are missing or
 * point anywhere at all. */
#include "test/safety/support.h"

#include <ucontext.h>

#define STACK_SIZE (256 * KIB)

/* Both call malloc with `value` in the frame pointer register. The first has no unwind table. The
 * second's says that the register locates its frame. */
void *malloc_without_table(size_t size, uintptr_t value);
void *malloc_with_false_table(size_t size, uintptr_t value);

#ifdef __x86_64__
#define CALL_MALLOC "push %rbp; mov %rsi, %rbp; call malloc@PLT; pop %rbp; ret\n"
#define FRAME_RULE ".cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16\n"
#else
#define CALL_MALLOC \
    "stp x29, x30, [sp, -16]!; mov x29, x1; bl malloc; ldp x29, x30, [sp], 16; ret\n"
#define FRAME_RULE ".cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
#endif
__asm__(".pushsection .text; .balign 4\n"
        "malloc_without_table:\n" CALL_MALLOC
        "malloc_with_false_table: .cfi_startproc\n" FRAME_RULE CALL_MALLOC ".cfi_endproc\n"
        ".popsection");

static char *stack;
static size_t stack_size;
static uintptr_t frame_pointer;

static void *allocate_below_odd_code(size_t size)
{
    free(malloc_without_table(size, frame_pointer));
    return malloc_with_false_table(size, frame_pointer);
}

static void try_frame_pointers(void)
{
    volatile uintptr_t cycle[2] = { (uintptr_t)cycle, (uintptr_t)try_frame_pointers };
    uintptr_t bottom = (uintptr_t)stack, top = bottom + stack_size;
    const uintptr_t values[] = {
        0,       16,       UINTPTR_MAX - 15, (uintptr_t)cycle, top - 16,
        top - 8, top + 64, top + 40 * KIB,   top - 3,          bottom - 64
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        frame_pointer = values[i];
        churn_with(allocate_below_odd_code);
    }
}

static void use_stack(char *start, size_t size)
{
    stack = memset(start, FILLING, size);
    stack_size = size;
}

static void run_coroutine(void)
{
    ucontext_t home, coroutine;
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = stack_size };
    coroutine.uc_link = &home;
    makecontext(&coroutine, try_frame_pointers, 0);
    CHECK(swapcontext(&home, &coroutine) == 0);
}

SCENARIO(on_the_main_stack)
{
    stack = map_guarded(STACK_SIZE);
    stack_size = STACK_SIZE;
    try_frame_pointers();
    report();
}

SCENARIO(on_a_thread_stack_below_a_hole)
{
    use_stack(map_guarded(STACK_SIZE), STACK_SIZE);
    join_thread(start_thread_on(stack, stack_size, call_in_thread, (void *)try_frame_pointers));
}

SCENARIO(on_a_coroutine_stack)
{
    use_stack(map_guarded(STACK_SIZE), STACK_SIZE);
    run_coroutine();
    run_in_thread(run_coroutine);
    report();
}

SCENARIO(on_a_coroutine_stack_from_malloc)
{
    use_stack(must_malloc(STACK_SIZE), STACK_SIZE);
    run_coroutine();
    free(stack);
}

/* What was readable during the last sample need not be now. */
SCENARIO(on_a_coroutine_stack_that_replaces_a_larger_one)
{
    char *region = map_guarded(STACK_SIZE);
    for (size_t size = STACK_SIZE; size >= 64 * KIB; size /= 2) {
        CHECK(mprotect(region + size, STACK_SIZE - size + 1, PROT_NONE) == 0);
        use_stack(region, size);
        run_coroutine();
    }
}

static void on_signal(int number)
{
    (void)number;
    try_frame_pointers();
}

/* The signal is raised outside malloc, so its handler may allocate. */
static void raise_on_signal_stack(void)
{
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
    CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = stack_size }, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    raise(SIGUSR1);
}

SCENARIO(on_a_signal_stack)
{
    use_stack(map_guarded(64 * KIB), 64 * KIB);
    raise_on_signal_stack();
    run_in_thread(raise_on_signal_stack);
    report();
}
