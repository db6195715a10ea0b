/* The command line of an action that takes one source. */
#include "profile/command/arguments.h"
#include "profile/command/inspect/inspect.h"

#include <string.h>

#define SEE_HELP(action) " (see profalloc ", action, " --help)"

enum { NO_FLAG = 1 }; /* what getopt returns for any other word */

void set_once(const char **setting, const char *flag, const char *value)
{
    if (*setting)
        GIVE_UP(flag, " is given twice, as \"", *setting, "\" and \"", value, "\": give one");
    *setting = value;
}

const char *read_source_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context)
{
    const char *source = NULL, *action = arguments[0];
    optind = 0;
    for (;;) {
        const char *word = arguments[GREATER(optind, 1)];
        int flag = getopt_long(count, arguments, syntax->short_flags, syntax->flags, NULL);
        if (flag == -1)
            break;
        if (flag == 'h')
            print_and_exit(syntax->help);
        if (flag == ':')
            GIVE_UP(word, " needs a value", SEE_HELP(action));
        if (flag == '?')
            GIVE_UP("unknown option ", word, SEE_HELP(action));
        if (flag == NO_FLAG)
            set_once(&source, "the source", optarg);
        else /* getopt would take the = of -o=FILE for part of the name */
            syntax->take_flag(flag, optarg + (word[1] != '-' && word[2] == '='), context);
    }
    for (int i = optind; i < count; i++)
        set_once(&source, "the source", arguments[i]);
    if (!source)
        GIVE_UP("nothing to read: use profalloc ", action, " FILE.json", SEE_HELP(action));
    return source;
}
