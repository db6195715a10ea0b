/* The actions that look at a snapshot, wherever it comes from. */
#pragma once

#include "profalloc.h"
#include "profile/command/command.h"
#include "profile/support/arena.h"

#include <getopt.h>

/* As diff and grep have them: 1 is an answer, and 2 is trouble. */
enum { EXIT_OVER_BUDGET = 1, EXIT_CANNOT_TELL = 2 };

#define GIVE_UP(...) (TELL(__VA_ARGS__), exit(EXIT_CANNOT_TELL))

/* arguments[0] is the action's name. Both return the exit status. */
int report_action(int count, char **arguments);
int check_action(int count, char **arguments);

/* The snapshot of what an argument names, which for a list of ids is their sum. Gives up if there
 * is none. */
const struct profalloc_snapshot *take_source(const char *argument, struct arena *arena);

struct syntax {
    const char *help;
    const char *short_flags; /* for getopt, starting with "-:h" */
    const struct option *flags;
    void (*take_flag)(int flag, const char *value, void *context);
};

/* Returns the other words, which may stand anywhere among the flags, in an array from malloc that
 * ends with NULL. Does not return after --help or a mistake. */
const char **read_words_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context);

/* The same, for words that name one source. Several processes, by their ids or their programs'
 * names, become one list of ids with spaces between them. */
const char *read_source_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context);

/* Gives up if the flag has a value already. */
void set_once(const char **setting, const char *flag, const char *value);
