/* Where external tools are looked for. */
#include "profile/inspect/symbols/tools/tool.h"
#include "test/support/support.h"

#include <unistd.h>

static void a_frozen_environment_outlives_whatever_the_program_does_to_its_own(void **state)
{
    char path[] = "PATH=/bin", **own = environ;
    struct arena arena = { 0 };
    pfa_freeze_tool_environment((char *[]){ path, NULL });
    path[0] = '\0';
    environ = (char **)sizeof environ; /* as good as freed */
    const char *found = pfa_find_tool(&arena, "sh");
    environ = own;
    assert_string_equal(found, "/bin/sh");
    pfa_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frozen_environment_outlives_whatever_the_program_does_to_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
