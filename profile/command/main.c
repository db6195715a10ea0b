/* The profalloc command: picks the action. */
#include "profile/command/run.h"
#include "profile/inspect/symbols/tools/subprocess.h"
#include "profile/runtime/options/values.h"

#include <string.h>

/* The command's tools read files that other users made. */
static void set_up_tools(void)
{
    pfa_tools_lose_privileges = true;
    const struct setting *setting = &pfa_settings[SETTING_SYMBOLIZER];
    const char *choice = getenv(setting->variable);
    if (choice)
        setting->parse(pfa_trim(new_text("%s", choice)), &pfa_options);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*perform)(int count, char **arguments);
    } actions[] = { { "report", report_action },
                    { "check", check_action },
                    { "serve", serve_action },
                    { "top", top_action } };
    set_up_tools();
    for (size_t i = 0; count > 1 && i < COUNT_OF(actions); i++) {
        if (strcasecmp(arguments[1], actions[i].name) == 0)
            return actions[i].perform(count - 1, arguments + 1);
        if (count > 2 && strcmp(arguments[1], "help") == 0 &&
            strcasecmp(arguments[2], actions[i].name) == 0)
            return actions[i].perform(2, (char *[]){ arguments[2], "--help", NULL });
    }
    run_action(count, arguments);
}
