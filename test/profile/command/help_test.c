/* Keeps the help texts and the man pages true to the flags that the command takes. The shell
 * completions read the help texts. */
#include "profile/runtime/options/settings.h"
#include "test/support/support.h"

#include <string.h>

#define COMMAND BUILT("profalloc")
#define BUT_THE_COMMON " | grep -vx -e --help -e --version | sort -u"

static const char *const actions[] = { "run", "top", "report", "check", "serve" };

static const char *help_of(const char *action)
{
    return RUN_OK(.program = COMMAND, .arguments = { action, "--help" }).output;
}

/* These three return one flag on each line. */
static const char *flags_in_help(const char *action)
{
    return RUN_OK(.shell = "printf %s \"$1\" | grep -oP '^  (-.,|   ) \\K--[a-z-]+'" BUT_THE_COMMON,
                  .arguments = { help_of(action) })
        .output;
}

static const char *flags_in_man_page(const char *action)
{
    return RUN_OK(.shell = "sed -n \"/^.SS Options of $1\\$/,/^.S[SH]/p\" docs/man/profalloc.1 | "
                           "sed -n '/^.T[PQ]/{n;s/\\\\//gp}' | grep -oe '--[a-z-]*'" BUT_THE_COMMON,
                  .arguments = { action })
        .output;
}

static const char *flags_in_sources(void)
{
    return RUN_OK(.shell = "grep -rhE '\", [a-z]+_argument|SETTING_FLAG' profile/command | "
                           "sed -nE 's/.*\"([a-z-]+)\".*/--\\1/p'" BUT_THE_COMMON)
        .output;
}

/* The last --help ends the command before it does anything. The first may be taken for a value. */
static bool accepts(const char *action, const char *flag)
{
    return !strstr(
        RUN(.program = COMMAND, .arguments = { action, flag, "--help", "--help" }).errors,
        "unknown option");
}

static void the_overview_is_short_and_leads_to_each_actions_help(void **state)
{
    const char *overview = RUN_OK(.program = COMMAND, .arguments = { "--help" }).output;
    assert_in_range(strlen(overview), 1, 1000);
    assert_lacks(overview, "--rate");
    assert_string_equal(RUN_OK(.program = COMMAND, .arguments = { "help" }).output, overview);
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const char *help = help_of(actions[i]);
        assert_contains(overview, formatted("\n  %s  ", actions[i]));
        assert_contains(help, formatted("Usage: profalloc %s ", actions[i]));
        assert_string_equal(RUN_OK(.program = COMMAND, .arguments = { "help", actions[i] }).output,
                            help);
    }
}

static void each_help_lists_exactly_the_flags_that_its_action_takes(void **state)
{
    const char *every_flag = flags_in_sources();
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const char *listed = flags_in_help(actions[i]), *taken = "";
        for (const char *line = every_flag; *line; line = strchr(line, '\n') + 1) {
            const char *flag = formatted("%.*s", (int)strcspn(line, "\n"), line);
            /* check's --in is, to run, short for --interval. */
            bool is_abbreviation = strstr(listed, flag) && !strstr(listed, formatted("%s\n", flag));
            if (!is_abbreviation && accepts(actions[i], flag))
                taken = formatted("%s%s\n", taken, flag);
        }
        assert_string_not_equal(taken, "");
        assert_string_equal(listed, taken);
    }
}

static void the_man_page_has_the_flags_of_each_help(void **state)
{
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        assert_string_equal(flags_in_man_page(actions[i]), flags_in_help(actions[i]));
}

static void the_librarys_man_page_has_every_variable(void **state)
{
    const char *page = read_file("docs/man/profalloc.3", NULL);
    for (size_t id = 0; id < PUBLIC_SETTING_COUNT; id++)
        assert_contains(page, formatted("\n.TP\n.B %s\n", pfa_settings[id].variable));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_overview_is_short_and_leads_to_each_actions_help),
        cmocka_unit_test(each_help_lists_exactly_the_flags_that_its_action_takes),
        cmocka_unit_test(the_man_page_has_the_flags_of_each_help),
        cmocka_unit_test(the_librarys_man_page_has_every_variable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
