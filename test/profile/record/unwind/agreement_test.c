/* The unwinder gives the frames that libgcc's does, whichever way it gets them. */
#include "profile/record/unwind/walk/shortcuts.h"
#include "profile/support/options.h"
#include "test/profile/record/unwind/chain.h"
#include "test/profile/record/unwind/oracle.h"
#include "test/support/support.h"

#include <limits.h>
#include <stdlib.h>

struct probe {
    unsigned depth;
    const struct stack_record *record;
};

static void take_probe(const void *caller, void *context)
{
    struct probe *probe = context;
    probe->record = capture_checked(caller, probe->depth);
}

static const struct stack_record *capture_chain(uint64_t shapes, unsigned length,
                                                unsigned alloca_size, unsigned depth)
{
    struct probe probe = { .depth = depth };
    run_chain(&(struct chain){ shapes, alloca_size, take_probe, &probe }, length);
    return probe.record;
}

static void generated_chains_agree(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < (is_emulated() ? 300 : 2000); i++) {
        unsigned length = (unsigned)(next_random(&seed) % 40);
        const struct stack_record *record =
            capture_chain(next_random(&seed) % 100, length, (unsigned)i % 300, LARGEST_STACK_DEPTH);
        assert_non_null(record);
        assert_false(record->is_truncated);
        assert_true(record->depth > length);
    }
}

static void a_stack_is_truncated_only_if_frames_are_missing(void **state)
{
    unsigned whole = LARGEST_STACK_DEPTH;
    for (volatile unsigned depth = LARGEST_STACK_DEPTH; depth > 0; depth--) {
        const struct stack_record *record = capture_chain(1, 10, 0, depth);
        assert_non_null(record);
        if (depth == LARGEST_STACK_DEPTH)
            whole = record->depth;
        assert_int_equal(record->depth, LESSER(depth, whole));
        assert_int_equal(record->is_truncated, depth < whole);
    }
}

static void alloca_of_any_size_gives_one_stack_and_few_shortcuts(void **state)
{
    const struct stack_record *first = NULL;
    size_t branches_before = pfa_branches.count;
    for (volatile unsigned size = 0; size < 3200; size += 16) {
        const struct stack_record *record = capture_chain(2, 30, size, LARGEST_STACK_DEPTH);
        first = size == 0 ? record : first;
        assert_non_null(record);
        assert_ptr_equal(record, first);
    }
    assert_in_range(pfa_branches.count - branches_before, 2, 50);
}

static void a_familiar_stack_is_not_walked_again(void **state)
{
    /* Each walk of a known stack raises its count. */
    for (volatile int round = 0; round < 3; round++) {
        for (volatile uint64_t shapes = 200; shapes < 250; shapes++)
            assert_int_equal(capture_chain(shapes, 12, 0, 100)->shortcut_count, 1);
    }
}

static void a_caller_that_is_not_on_the_stack_is_the_only_frame(void **state)
{
    uintptr_t stranger = (uintptr_t)capture_chain + 8;
    const struct stack_record *record = capture_every_way((void *)stranger, DEFAULT_STACK_DEPTH);
    assert_int_equal(record->depth, 1);
    assert_true(record->is_truncated);
    assert_int_equal(address_of_frame(frame_of(record, 0)), stranger - 1);
}

#define PROGRAMS BUILT("test/profile/record/unwind/programs")

static void assert_names_itself(const char *output, const char *name)
{
    char path[PATH_MAX];
    assert_non_null(realpath(formatted(PROGRAMS "/%s", name), path));
    assert_string_equal(output, formatted("%s\n", path));
}

static void programs_agree_however_they_are_linked(void **state)
{
    const char *names[] = { "self_check", "self_check.no_pie", "self_check.static_pie",
                            "self_check.no_index", "self_check.hardened" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct outcome outcome =
            RUN_OK(.program = formatted("./%s", names[i]), .directory = PROGRAMS);
        assert_names_itself(outcome.output, names[i]);
    }
}

static void a_program_started_through_the_loader_has_its_own_path(void **state)
{
    if (is_emulated())
        skip();
    struct outcome outcome = RUN_OK(
            .shell =
                "$(readelf -l self_check | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p') ./self_check",
            .directory = PROGRAMS);
    assert_names_itself(outcome.output, "self_check");
}

static void real_programs_agree(void **state)
{
    if (is_emulated())
        skip();
    const char *commands[] = {
        "PYTHONMALLOC=malloc /usr/bin/python3 -c 'import json, ctypes'",
        ("sqlite3 :memory: 'create table t(a, b); create index i on t(b); "
         "insert into t values(1, 2), (3, 4); select a, sum(b) from t group by a'"),
        "git -c init.defaultBranch=main init \"$SCRATCH/repository\"",
        "g++ -O2 -D_GNU_SOURCE -xc -I. -S profile/record/unwind/dwarf/byte_reader.c -o "
        "\"$SCRATCH/reader.s\"",
    };
    unsigned total = 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *errors =
            RUN_OK(.shell = formatted("LD_PRELOAD=\"$1\" %s", commands[i]),
                   .arguments = { BUILT("test/profile/record/unwind/plugins/checking_malloc.so") })
                .errors;
        assert_contains(errors, "stacks ");
        for (const char *line = errors; (line = strstr(line, "stacks ")); line++) {
            char *rest;
            total += (unsigned)strtoul(line + strlen("stacks "), &rest, 10);
            assert_memory_equal(rest, ", cut short 0\n", strlen(", cut short 0\n"));
        }
    }
    print_message("%u distinct stacks\n", total);
    assert_true(total >= 2000);
}

int main(void)
{
    pfa_capture_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_chains_agree),
        cmocka_unit_test(a_stack_is_truncated_only_if_frames_are_missing),
        cmocka_unit_test(alloca_of_any_size_gives_one_stack_and_few_shortcuts),
        cmocka_unit_test(a_familiar_stack_is_not_walked_again),
        cmocka_unit_test(a_caller_that_is_not_on_the_stack_is_the_only_frame),
        cmocka_unit_test(programs_agree_however_they_are_linked),
        cmocka_unit_test(a_program_started_through_the_loader_has_its_own_path),
        cmocka_unit_test(real_programs_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
