/* The leaks that the user sets aside, by LeakSanitizer's rules. The rules come from the flags, and
 * hold for the whole command. */
#pragma once

#include "profalloc.h"

#include <stdbool.h>

enum { IGNORE_FLAG = 512, SUPPRESSIONS_FLAG };

/* For an action's table of flags, and for its help. */
/* clang-format off */
#define IGNORE_OPTIONS                                  \
    { "ignore", required_argument, NULL, IGNORE_FLAG }, \
    { "suppressions", required_argument, NULL, SUPPRESSIONS_FLAG }
/* clang-format on */
#define IGNORE_HELP                                                                      \
    "      --ignore PATTERN    set aside the leaks with PATTERN in a function, source\n" \
    "                          file or module of their stack; may be repeated\n"         \
    "      --suppressions FILE the same, for the leak:PATTERN lines of LeakSanitizer\n"

/* False for any other flag. Ends the command on a bad value. */
bool take_ignore_flag(int flag, const char *value);

bool has_ignore_rules(void);
bool is_ignored(const struct profalloc_stack *stack);

/* Applies the rules to a profile that was saved with a scan, in place. It has no pointers, so what
 * an ignored leak holds goes with it only if no other direct leak is left. Ends the command if its
 * leaks were only sampled. */
void ignore_in_saved(const struct profalloc_snapshot *saved, const char *path);
