/* Runs every scenario of every safety program as a test, with default sampling and at rate 1.
 * An argument such as 'fork*' or '*rate 1' picks tests by name. Two more name another build's
 * folder to take the programs from, and the library to preload. */
#include "test/support/support.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TESTS = 2000, SKIPPED_STATUS = 77, ABORTED_STATUS = 128 + SIGABRT };

static struct CMUnitTest tests[MOST_TESTS];
static struct command commands[MOST_TESTS];
static size_t test_count;
static const char *build = BUILD_DIRECTORY, *other_library;

/* A misuse scenario has printed the start of the line that it expects, as a pattern, and then any
 * text that must follow it. */
static void check_diagnosis(struct outcome outcome)
{
    char *lines = strdup(outcome.output), *rest = lines;
    const char *expected = strsep(&rest, "\n");
    const char *first_line = formatted("%.*s", (int)strcspn(outcome.errors, "\n"), outcome.errors);
    if (outcome.status != ABORTED_STATUS ||
        fnmatch(formatted("%s[!0-9a-f]*", expected), formatted("%s\n", first_line), 0) != 0)
        fail_msg("expected an abort with \"%s\", got status %d with:\n%s", expected, outcome.status,
                 outcome.errors);
    while (rest)
        assert_contains(outcome.errors, strsep(&rest, "\n"));
    free(lines);
}

static void run_scenario(void **command)
{
    struct outcome outcome = run_command(*command);
    if (outcome.status == SKIPPED_STATUS) {
        print_message("%s", outcome.output);
        skip();
    } else if (strncmp(outcome.output, "profalloc: ", strlen("profalloc: ")) == 0) {
        check_diagnosis(outcome);
    } else if (outcome.status != 0 || outcome.errors[0] != '\0') {
        fail_msg("status %d%s\n%s%s", outcome.status,
                 outcome.status == 128 + SIGALRM ? ", a hang" : "", outcome.output, outcome.errors);
    }
}

static void add_scenarios(const char *program, const char *mode, const char *setting)
{
    struct command command = { .program = formatted("%s/test/safety/%s", build, program),
                               .environment = { "PROFALLOC_SYMBOLIZER=none", setting },
                               .preload =
                                   !strstr(program, ".static") && !strstr(program, ".linked") };
    if (command.preload && other_library)
        command.environment[setting ? 2 : 1] = formatted("LD_PRELOAD=%s", other_library);
    char *names = strdup(run_command_ok(&command).output), *rest;
    for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        assert_true(test_count < MOST_TESTS);
        command.arguments[0] = formatted("%s", name);
        /* addr2line takes most of a report's time, so it runs only where reports are the point. */
        command.environment[0] =
            strstr(name, "report") ? "PROFALLOC_SYMBOLIZER=addr2line" : "PROFALLOC_SYMBOLIZER=none";
        commands[test_count] = command;
        tests[test_count] =
            (struct CMUnitTest){ .name = formatted("%s %s, %s", program, name, mode),
                                 .test_func = run_scenario,
                                 .initial_state = &commands[test_count] };
        test_count++;
    }
    free(names);
}

static void every_program_starts_and_lists_its_scenarios(void **state)
{
    char programs[] = SAFETY_PROGRAMS, *rest = programs;
    while (rest) {
        const char *program = strsep(&rest, " ");
        size_t before = test_count;
        add_scenarios(program, "default", NULL);
        add_scenarios(program, "rate 1", "PROFALLOC_SAMPLE_RATE=1");
        assert_true(test_count > before);
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest listing[] = {
        cmocka_unit_test(every_program_starts_and_lists_its_scenarios),
    };
    if (count > 3) {
        build = arguments[2];
        other_library = arguments[3];
    }
    if (cmocka_run_group_tests(listing, NULL, NULL) != 0)
        return 1;
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return _cmocka_run_group_tests("safety", tests, test_count, NULL, NULL) != 0;
}
