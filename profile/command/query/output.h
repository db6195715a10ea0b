/* Writes a snapshot where -o says. Each function gives up if it cannot. */
#pragma once

#include "profile/report/formats.h"

/* Adds the value of one -o to a list of patterns, which starts as NULL. */
void add_output(const char **list, const char *argument);

/* `inputs` ends with NULL, and names the files that must not be replaced. */
void write_outputs(const struct profalloc_snapshot *snapshot, const char *list,
                   const char *const *inputs);

void print_format(const struct profalloc_snapshot *snapshot, format_function *format,
                  int descriptor);

/* On stdout. The commands that it offers next are for `source`. */
void print_short_report(const struct profalloc_snapshot *snapshot, const char *source);
