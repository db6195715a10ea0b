/* Takes JSON's tokens from a text, one at a time. Any mistake leaves through `escape`. */
#pragma once

#include "profile/support/arena.h"

#include <setjmp.h>

enum { DEEPEST_NESTING = 64, LONGEST_TEXT = 1 << 20, PROBLEM_CAPACITY = 512 };

struct problem {
    char text[PROBLEM_CAPACITY];
};

struct scanner {
    const char *start, *next, *end; /* *end is 0 */
    char *text; /* the last string, with room for LONGEST_TEXT and a character */
    struct problem *problem;
    jmp_buf escape;
};

/* The first gives the whole message. The second adds the place and the way out. */
__attribute__((format(printf, 2, 3))) _Noreturn void refuse(struct scanner *scanner,
                                                            const char *format, ...);
__attribute__((format(printf, 2, 3))) _Noreturn void refuse_here(struct scanner *scanner,
                                                                 const char *format, ...);

/* The next character that is no white space, or 0 at the end. */
char peek(struct scanner *scanner);
/* Takes true, false or null if it comes next. */
bool take_word(struct scanner *scanner, const char *word);

/* Both walk a container: for (size_t i = 0; next_item(scanner, i); i++) take the value.
 * next_member leaves the name in scanner->text. */
bool next_item(struct scanner *scanner, size_t taken);
bool next_member(struct scanner *scanner, size_t taken);

/* The result is scanner->text, and is valid UTF-8. */
const char *take_string(struct scanner *scanner);
bool is_number_next(struct scanner *scanner);
/* A long double holds every 64-bit integer. */
long double take_number(struct scanner *scanner);

/* Returns how many items the value has if it is an array, and otherwise 0. */
size_t skip_value(struct scanner *scanner, unsigned depth);
