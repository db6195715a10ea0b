/* Writes names that the program chose, so that they stay text whatever bytes they hold. */
#pragma once

#include "profile/support/writer.h"

/* Of a shortened function. It leaves room on a line for the figures and the file. */
enum { FUNCTION_WIDTH = 56 };

/* UTF-8 passes through. Bytes that are not, and characters that could end a line, drive a terminal
 * or reorder text, become \xNN. */
void pfa_write_name(struct writer *out, const char *name);

/* The same, up to `end`, which is not within a character. */
void pfa_write_part_of_name(struct writer *out, const char *text, const char *end);

/* The same, with "..." in place of the middle of a name of more than `width` bytes. */
void pfa_write_cut_name(struct writer *out, const char *name, size_t width);

/* The same, but gives up a name's arguments, then its result and its outer scopes, and then what
 * follows the function's own name. */
void pfa_write_short_function(struct writer *out, const char *function);
