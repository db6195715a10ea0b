/* The profalloc command: picks the action. */
#include "profile/command/run.h"

#include <string.h>

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*perform)(int count, char **arguments);
    } actions[] = { { "report", report_action },
                    { "check", check_action },
                    { "serve", serve_action },
                    { "top", top_action } };
    for (size_t i = 0; count > 1 && i < COUNT_OF(actions); i++) {
        if (strcasecmp(arguments[1], actions[i].name) == 0)
            return actions[i].perform(count - 1, arguments + 1);
        if (count > 2 && strcmp(arguments[1], "help") == 0 &&
            strcasecmp(arguments[2], actions[i].name) == 0)
            return actions[i].perform(2, (char *[]){ arguments[2], "--help", NULL });
    }
    run_action(count, arguments);
}
