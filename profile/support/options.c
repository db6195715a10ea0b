/* The defaults, and the search of an environment. */
#include "profile/support/options.h"

#include <string.h>

struct options pfa_options = { .stack_depth = DEFAULT_STACK_DEPTH, .uses_huge_pages = true };

char **pfa_environment_find(char **environment, const char *variable)
{
    size_t length = strlen(variable);
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, variable, length) == 0 && (*environment)[length] == '=')
            return environment;
    }
    return NULL;
}
