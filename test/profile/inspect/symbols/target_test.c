/* Naming through a target: what it opens and runs, what a cache saves, and damaged records. */
#include "test/support/support.h"

#include "profile/inspect/symbols/symbolize.h"
#include "profile/record/unwind/module_records.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/support/options.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DAMAGED_READINGS = 300 };

static struct arena arena;
static const struct stack *stack;
static struct target self;
static int opened_count;
static uint64_t seed = 1;

static __attribute__((noinline)) uint32_t capture(void)
{
    volatile uint32_t id = pfa_capture_stack(__builtin_return_address(0), DEFAULT_STACK_DEPTH);
    return id;
}

static int take_stack(void **state)
{
    pfa_capture_start();
    stack = pfa_stack_in_arena(&arena, capture());
    pfa_open_self(&self);
    return 0;
}

static int open_counting(struct target *target, const char *path)
{
    opened_count++;
    return self.open_file(target, path);
}

static int open_nothing(struct target *target, const char *path)
{
    return -1;
}

static const struct profalloc_stack *named(struct target *target, struct symbol_source source)
{
    struct symbolized result;
    assert_true(pfa_symbolize_target(&arena, target, &source, &stack, 1, &result));
    return result.stacks[0];
}

static void files_are_opened_only_through_the_target(void **state)
{
    struct target target = self;
    target.open_file = open_nothing;
    assert_string_equal(named(&target, (struct symbol_source){ 0 })->heading->function,
                        "take_stack");
    target.open_proc = open_nothing;
    assert_null(named(&target, (struct symbol_source){ 0 })->heading->function);
}

static long faults_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

static void only_lines_start_a_process(void **state)
{
    if (is_emulated())
        skip();
    long before = faults_of_children();
    const struct profalloc_frame *frame =
        named(&self, (struct symbol_source){ .detail = SYMBOL_NAMES })->heading;
    assert_string_equal(frame->function, "take_stack");
    assert_int_equal(faults_of_children(), before);
    assert_int_not_equal(named(&self, (struct symbol_source){ 0 })->heading->line, 0);
    assert_true(faults_of_children() > before);
}

static void a_cache_answers_alike_without_files_until_it_is_full(void **state)
{
    struct target target = self;
    target.open_file = open_counting;
    struct symbol_cache cache = { 0 };
    struct symbol_source source = { .cache = &cache };
    const struct profalloc_stack *first = named(&target, source);
    int opened_at_first = opened_count;
    const struct profalloc_stack *second = named(&target, source);
    assert_int_equal(opened_count, opened_at_first);

    size_t bytes = cache.bytes;
    cache.bytes = SYMBOL_CACHE_LIMIT + 1;
    named(&target, source);
    assert_int_equal(opened_count, 2 * opened_at_first);
    assert_int_equal(cache.bytes, bytes);
    pfa_symbol_cache_free(&cache);

    assert_int_equal(second->frame_count, first->frame_count);
    for (size_t i = 0; i < first->frame_count; i++) {
        const struct profalloc_frame *a = first->frames[i], *b = second->frames[i];
        assert_string_equal(formatted("%s %s:%u", a->function ?: "", a->file ?: "", a->line),
                            formatted("%s %s:%u", b->function ?: "", b->file ?: "", b->line));
    }
}

/* As from outside: the kernel does the reading, and refuses what is not mapped. */
static bool read_damaged(struct target *target, const struct piece *pieces, size_t count)
{
    int memory = open("/proc/self/mem", O_RDONLY);
    bool is_read = true;
    for (const struct piece *piece = pieces; is_read && piece < pieces + count; piece++) {
        is_read = pread(memory, piece->buffer, piece->size, (off_t)piece->address) ==
                  (ssize_t)piece->size;
        for (size_t i = 0; i < piece->size; i++) {
            if (next_random(&seed) % 200 == 0)
                ((char *)piece->buffer)[i] = (char)next_random(&seed);
        }
    }
    close(memory);
    return is_read;
}

static void damaged_records_give_the_right_name_or_none(void **state)
{
    if (is_emulated())
        skip();
    struct target target = self;
    target.kind = TARGET_PROCESS;
    target.read = read_damaged;
    int named_count = 0;
    for (int i = 0; i < DAMAGED_READINGS; i++) {
        const struct profalloc_frame *frame =
            named(&target, (struct symbol_source){ .detail = SYMBOL_NAMES })->frames[0];
        if (frame->function)
            assert_string_equal(frame->function, "take_stack");
        named_count += frame->function != NULL;
    }
    assert_in_range(named_count, DAMAGED_READINGS / 4, DAMAGED_READINGS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_opened_only_through_the_target),
        cmocka_unit_test(only_lines_start_a_process),
        cmocka_unit_test(a_cache_answers_alike_without_files_until_it_is_full),
        cmocka_unit_test(damaged_records_give_the_right_name_or_none),
    };
    return cmocka_run_group_tests(tests, take_stack, NULL);
}
