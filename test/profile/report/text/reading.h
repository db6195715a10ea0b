/* Ways to look at the text of a report. Results last as long as the test program. */
#pragma once

#include <stddef.h>

/* Skips the test where frames have no lines and none is inlined: the emulator runs no addr2line. */
void need_source_lines(void);

size_t count_occurrences(const char *text, const char *part);

/* With each run of spaces as one, so that a row can be matched whatever its columns' widths. */
const char *squeezed(const char *text);

/* From `start` through the first byte of the next `end`, if any. Fails the test without `start`. */
const char *between(const char *text, const char *start, const char *end);

/* Fails the test unless some part of the text matches the extended regular expression, in which
 * ^, $ and . know of lines. */
#define assert_matches(text, pattern) check_matches(text, pattern, __FILE__, __LINE__)
void check_matches(const char *text, const char *pattern, const char *file, int line);
