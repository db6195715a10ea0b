/* Runs shell lines on a host of their own: a PID namespace, so that they see no other process. */
#pragma once

#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns what the line printed. Whatever it started ends with it. */
static inline const char *on_own_host(const char *line)
{
    const char *isolated = formatted("unshare %s --pid --fork --mount-proc --kill-child",
                                     geteuid() == 0 ? "" : "--user --map-root-user");
    if (is_emulated() || RUN(.shell = formatted("%s true", isolated)).status != 0)
        skip();
    return RUN_OK(.shell = formatted("%s sh -c \"$1\"", isolated),
                  .arguments = { formatted(
                      ". test/profile/command/host/hosting.sh; trap - EXIT; %s", line) })
        .output;
}

/* "hog.c:27", where its rows are allocated. */
static inline const char *guilty_line(void)
{
    const char *source = read_file("test/profile/command/host/programs/hog.c", NULL);
    int number = 1;
    for (const char *end = strstr(source, "/* guilty */"); source < end; source++)
        number += *source == '\n';
    return formatted("hog.c:%d", number);
}

/* Lines count from 0. One past the end is empty. */
static inline const char *line_at(const char *text, int number)
{
    for (; number > 0 && *text; text++)
        number -= *text == '\n';
    return formatted("%.*s", (int)strcspn(text, "\n"), text);
}

/* The first row of a report that names a line of the hog's. */
static inline const char *leading_row(const char *report)
{
    const char *row = strstr(report, "hog.c:");
    assert_non_null(row);
    while (row > report && row[-1] != '\n')
        row--;
    return line_at(row, 0);
}
