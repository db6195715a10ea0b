/* Captures are right on unusual stacks, and short but safe on broken ones. */
#include "test/profile/record/unwind/chain.h"
#include "test/profile/record/unwind/odd_frames.h"
#include "test/profile/record/unwind/oracle.h"
#include "test/support/support.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_SIZE (512 * KIB)
enum { CHAIN_LENGTH = 12 };

static const struct stack_record *captured;

__attribute__((noinline)) static void capture(void)
{
    captured = capture_every_way(__builtin_return_address(0), LARGEST_STACK_DEPTH);
}

static void check(const void *caller, void *context)
{
    captured = capture_checked(caller, LARGEST_STACK_DEPTH);
}

static void check_below_chain(void)
{
    run_chain(&(struct chain){ .shapes = 3, .at_end = check }, CHAIN_LENGTH);
}

static void assert_whole(void)
{
    assert_non_null(captured);
    assert_false(captured->is_truncated);
    assert_true(captured->depth > CHAIN_LENGTH);
    captured = NULL;
}

static void assert_cut_within(unsigned frames)
{
    assert_non_null(captured);
    assert_true(captured->is_truncated);
    assert_int_equal(captured->is_too_deep, captured->depth == LARGEST_STACK_DEPTH);
    assert_in_range(captured->depth, 1, frames);
    captured = NULL;
}

/* Between two guards, and full of junk. */
static char *map_stack(void)
{
    char *region = mmap(NULL, 3 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(region + STACK_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE), 0);
    return memset(region + STACK_SIZE, 'X', STACK_SIZE);
}

static void run_coroutine(void (*function)(void), char *stack, size_t size)
{
    ucontext_t home, context;
    getcontext(&context);
    context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
    context.uc_link = &home;
    makecontext(&context, function, 0);
    swapcontext(&home, &context);
}

static void a_coroutine_is_unwound_to_its_start(void **state)
{
    run_coroutine(check_below_chain, map_stack(), STACK_SIZE);
    assert_whole();
}

static sigjmp_buf recovery;

static void on_signal(int number)
{
    check_below_chain();
    if (number == SIGILL)
        siglongjmp(recovery, 1);
}

static void handle(int number, int flags)
{
    sigaction(number, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = flags }, NULL);
}

static void raise_signal(const void *caller, void *context)
{
    raise(SIGUSR1);
}

static void a_handler_is_unwound_into_the_code_that_it_interrupted(void **state)
{
    stack_t alternate = { .ss_sp = map_stack(), .ss_size = STACK_SIZE };
    assert_int_equal(sigaltstack(&alternate, NULL), 0);
    for (int is_alternate = 0; is_alternate <= 1; is_alternate++) {
        handle(SIGUSR1, is_alternate ? SA_ONSTACK : 0);
        run_chain(&(struct chain){ .at_end = raise_signal }, CHAIN_LENGTH);
        assert_true(captured && captured->depth > 2 * CHAIN_LENGTH);
        assert_whole();
    }
}

static void a_signal_at_a_first_instruction_is_blamed_on_that_function(void **state)
{
    handle(SIGILL, 0);
    if (!sigsetjmp(recovery, true))
        trap_at_once();
    int found = 0;
    for (unsigned i = 0; captured && i < captured->depth; i++)
        found += address_of_frame(frame_of(captured, i)) == (uintptr_t)trap_at_once;
    assert_int_equal(found, 1);
    assert_whole();
}

static void a_frame_kept_in_another_register_is_unwound(void **state)
{
    with_frame_in_another_register(check_below_chain, 0);
    assert_whole();
}

static char *stack_top;

static void try_junk_frame_pointers(void)
{
    uintptr_t top = (uintptr_t)stack_top;
    volatile uintptr_t junk[2] = { top, top };
    const uintptr_t values[] = {
        0,       1,        16,       UINTPTR_MAX - 15, UINTPTR_MAX / 2 + 1,
        top - 8, top - 12, top + 64, (uintptr_t)junk,
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        errno = EDOM;
        without_tables(capture, values[i]);
        assert_cut_within(1);
        with_wrong_tables(capture, values[i]);
        assert_int_equal(errno, EDOM);
        assert_cut_within(2);
    }
}

static void junk_frame_pointers_cut_the_stack_and_keep_errno(void **state)
{
    stack_top = map_stack() + STACK_SIZE;
    try_junk_frame_pointers();
    run_coroutine(try_junk_frame_pointers, stack_top - STACK_SIZE, STACK_SIZE);
}

static volatile uintptr_t *loop_frame;

static void close_loop(void)
{
    loop_frame[0] = (uintptr_t)loop_frame;
    loop_frame[1] = (uintptr_t)__builtin_return_address(0);
    captured = capture_every_way(__builtin_return_address(0), LARGEST_STACK_DEPTH);
}

static void a_frame_that_is_its_own_caller_ends_the_walk(void **state)
{
    uintptr_t frame[2];
    loop_frame = frame;
    with_wrong_tables(close_loop, (uintptr_t)frame);
    loop_frame = NULL;
    assert_cut_within(2);
}

static void point_above_stack(void)
{
    with_wrong_tables(capture, (uintptr_t)stack_top + 64);
}

static void memory_that_a_shortcut_once_read_may_be_gone(void **state)
{
    char *stack = map_stack();
    stack_top = stack + STACK_SIZE / 2;
    memset(stack_top, 0, STACK_SIZE / 2);
    run_coroutine(point_above_stack, stack, STACK_SIZE / 2);
    assert_false(captured->is_truncated);
    assert_int_equal(captured->shortcut_count, 1);

    assert_int_equal(munmap(stack_top, STACK_SIZE / 2), 0);
    run_coroutine(point_above_stack, stack, STACK_SIZE / 2);
    assert_cut_within(1);
}

static void generated_code_without_a_frame_pointer_is_the_last_frame(void **state)
{
    size_t size = (uintptr_t)without_tables_end - (uintptr_t)without_tables;
    odd_frame *code = generate(without_tables, without_tables_end);
    code(capture, 1);
    assert_int_equal(frame_module_id(frame_of(captured, 0)), 0);
    assert_in_range(frame_offset(frame_of(captured, 0)), (uintptr_t)code, (uintptr_t)code + size);
    assert_cut_within(1);
}

static odd_frame *bridge;
static unsigned bridges_left;
static bool is_irregular;

/* Its frames alternate with the bridge's. The innermost may need the full walk. */
__attribute__((noinline)) static void cross_bridges(void)
{
    if (bridges_left-- != 0)
        bridge(cross_bridges, 0);
    else if (is_irregular)
        with_frame_in_another_register(capture, 0);
    else
        with_frame_pointer(capture, 0);
    __asm__ volatile("");
}

static void stacks_pass_through_code_without_tables(void **state)
{
    odd_frame *const bridges[] = { with_frame_pointer,
                                   generate(with_frame_pointer, with_frame_pointer_end),
                                   generate(trampoline, trampoline_end) };
    for (size_t i = 0; i < 2 * COUNT_OF(bridges); i++) {
        bridge = bridges[i / 2];
        is_irregular = i % 2;
        bridges_left = 0;
        cross_bridges();
        unsigned depth = captured->depth;
        bridges_left = CHAIN_LENGTH;
        cross_bridges();
        assert_non_null(captured);
        assert_int_equal(captured->depth, depth + 2 * CHAIN_LENGTH);
        for (unsigned frame = 2; frame <= 2 * CHAIN_LENGTH; frame += 2)
            assert_in_range(address_of_frame(frame_of(captured, frame)) - (uintptr_t)bridge, 1, 32);
        assert_int_equal(captured->shortcut_count, !is_irregular);
        assert_whole();
    }
}

static void a_frame_pointer_into_other_memory_is_not_believed(void **state)
{
    static uintptr_t elsewhere[2];
    elsewhere[1] = (uintptr_t)__builtin_return_address(0);
    without_tables(capture, (uintptr_t)elsewhere);
    assert_cut_within(1);

    volatile uintptr_t returning_to_data[2] = { 0, (uintptr_t)elsewhere };
    without_tables(capture, (uintptr_t)returning_to_data);
    assert_cut_within(1);
}

static void data_is_not_taken_for_generated_code(void **state)
{
    volatile uintptr_t pair[2] = { 0, (uintptr_t)map_stack() + 64 };
    without_tables(capture, (uintptr_t)pair);
    assert_cut_within(1);
    pair[0] = (uintptr_t)pair + sizeof pair;
    pair[1] = (uintptr_t)pair;
    without_tables(capture, (uintptr_t)pair);
    assert_cut_within(1);
}

/* Another thread could be unloading it, for which the unreadable pages stand. */
static void a_guess_reads_nothing_of_a_plugin(void **state)
{
    void *plugin = dlopen(BUILT("test/profile/record/unwind/plugins/relay.so"), RTLD_NOW);
    char *callback = dlsym(plugin, "relay");
    Dl_info found;
    assert_true(dladdr(callback, &found));
    ((void (*)(void (*)(void)))callback)(capture);
    /* Before 2.35 glibc reads the headers itself, under the lock that unloading takes. */
    assert_int_equal(mprotect(found.dli_fbase, 1, HAS_DL_FIND_OBJECT ? PROT_NONE : PROT_READ), 0);
    volatile uintptr_t pair[2] = { 0, (uintptr_t)callback + 4 };
    without_tables(capture, (uintptr_t)pair);
    mprotect(found.dli_fbase, 1, PROT_READ | PROT_EXEC);
    assert_cut_within(1);
}

static void malloc_within_libgcc_is_unwound_while_frames_are_registered(void **state)
{
    struct outcome outcome =
        RUN_OK(.program = BUILT("test/profile/record/unwind/programs/registered_frames"),
               .environment = { "PROFALLOC_SAMPLE_RATE=1" });
    assert_contains(outcome.errors, "libgcc_s");
    assert_contains(outcome.errors, " in main");
    assert_contains(outcome.errors, " in _start");
}

static void *capture_with_cancellation_pending(void *has_returned)
{
    pthread_cancel(pthread_self());
    with_frame_in_another_register(capture, 0);
    *(bool *)has_returned = true;
    return NULL;
}

static void the_smallest_thread_can_capture_and_is_not_cancelled(void **state)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    pthread_t thread;
    bool has_returned = false;
    assert_int_equal(
        pthread_create(&thread, &attributes, capture_with_cancellation_pending, &has_returned), 0);
    pthread_join(thread, NULL);
    assert_true(has_returned);
    assert_false(captured->is_truncated);
}

static void capture_the_long_way(void)
{
    with_frame_in_another_register(capture, 0);
}

static void a_capture_needs_little_stack(void **state)
{
    char *stack = map_stack();
    run_coroutine(capture_the_long_way, stack, STACK_SIZE);
    assert_false(captured->is_truncated);
    size_t used = STACK_SIZE - strspn(stack, "X");
    print_message("%zu bytes of stack\n", used);
    assert_in_range(used, 1, 8 * KIB);
}

int main(void)
{
    pfa_capture_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_coroutine_is_unwound_to_its_start),
        cmocka_unit_test(a_handler_is_unwound_into_the_code_that_it_interrupted),
        cmocka_unit_test(a_signal_at_a_first_instruction_is_blamed_on_that_function),
        cmocka_unit_test(a_frame_kept_in_another_register_is_unwound),
        cmocka_unit_test(junk_frame_pointers_cut_the_stack_and_keep_errno),
        cmocka_unit_test(a_frame_that_is_its_own_caller_ends_the_walk),
        cmocka_unit_test(memory_that_a_shortcut_once_read_may_be_gone),
        cmocka_unit_test(generated_code_without_a_frame_pointer_is_the_last_frame),
        cmocka_unit_test(stacks_pass_through_code_without_tables),
        cmocka_unit_test(a_frame_pointer_into_other_memory_is_not_believed),
        cmocka_unit_test(data_is_not_taken_for_generated_code),
        cmocka_unit_test(a_guess_reads_nothing_of_a_plugin),
        cmocka_unit_test(malloc_within_libgcc_is_unwound_while_frames_are_registered),
        cmocka_unit_test(the_smallest_thread_can_capture_and_is_not_cancelled),
        cmocka_unit_test(a_capture_needs_little_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
