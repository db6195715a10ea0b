/* The command line of an action that reads: its flags, and the words that name its source. */
#include "profile/command/command.h"
#include "profile/command/host/process_list.h"
#include "profile/command/query/query.h"

#include <stdio.h>
#include <string.h>

#define SEE_HELP(action) " (see profalloc ", action, " --help)"

enum { NO_FLAG = 1 }; /* what getopt returns for any other word */

void set_once(const char **setting, const char *flag, const char *value)
{
    if (*setting)
        GIVE_UP(flag, " is given twice, as \"", *setting, "\" and \"", value, "\": give one");
    *setting = value;
}

const char **read_words_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context)
{
    const char **words = checked(calloc((size_t)count, sizeof *words)), **end = words;
    const char *action = arguments[0];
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
            *end++ = optarg;
        else /* getopt would take the = of -o=FILE for part of the name */
            syntax->take_flag(
                flag, optarg && word[1] != '-' && word[2] == '=' ? optarg + 1 : optarg, context);
    }
    for (int i = optind; i < count; i++)
        *end++ = arguments[i];
    return words;
}

/* A file wins over a program of its name, unless it is that program. */
static bool may_name_processes(const char *word)
{
    const char *ending = strrchr(word, '.');
    if (is_list_of_ids(word))
        return true;
    if (strchr(word, '/') || strcmp(word, "-") == 0 || (ending && strcasecmp(ending, ".json") == 0))
        return false;
    return access(word, F_OK) != 0 || access(word, X_OK) == 0;
}

/* The ids of all that the words name, with spaces between them; or NULL if a word names none. */
static const char *ids_named_by(const char **words)
{
    struct arena arena = { 0 };
    struct list chosen = { 0 };
    while (*words && may_name_processes(*words) && choose_processes(*words, &chosen, &arena))
        words++;
    char *ids = *words ? NULL : checked(calloc(chosen.count, sizeof " 2147483647")), *end = ids;
    for (size_t i = 0; ids && i < chosen.count; i++)
        end += sprintf(end, i == 0 ? "%d" : " %d", ((struct listed_process *)chosen.items[i])->id);
    pfa_arena_free(&arena);
    return ids;
}

const char *read_source_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context)
{
    const char **words = read_words_and_flags(count, arguments, syntax, context);
    const char *action = arguments[0], *first = words[0];
    if (!first)
        GIVE_UP("nothing to read: use profalloc ", action, " FILE.json", SEE_HELP(action));
    /* Whoever reads one id has more to say about a wrong one. */
    bool is_one_id = !words[1] && *first && !first[strspn(first, "0123456789")];
    const char *ids = is_one_id ? NULL : ids_named_by(words);
    if (!ids && words[1])
        GIVE_UP("the source is given twice, as \"", first, "\" and \"", words[1],
                "\": give one file, or the ids or names of running processes");
    if (!ids && !is_one_id && may_name_processes(first) && access(first, F_OK) != 0)
        GIVE_UP("cannot read ", first, ": No such file, and no process has that name");
    free(words);
    return ids ? ids : first;
}
