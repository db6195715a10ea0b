/* Takes text apart without the locale. */
#pragma once

#include "alloc/base/base.h"

#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `prefixes` ends with NULL. */
static inline bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && (**prefixes != *text || !starts_with(text, *prefixes)))
        prefixes++;
    return *prefixes != NULL;
}

static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Moves the cursor past the digits. `base` is 10, or 16 in lower case. */
static inline uint64_t scan_number(const char **cursor, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t value = 0;
    for (const char *digit; (digit = memchr(digits, **cursor, base)); ++*cursor)
        value = value * base + (uint64_t)(digit - digits);
    return value;
}

/* Terminates the next line and moves the cursor past it. NULL if no whole line is left. */
static inline char *take_line(char **cursor)
{
    char *line = *cursor, *end = strchr(line, '\n');
    if (!end)
        return NULL;
    *end = '\0';
    *cursor = end + 1;
    return line;
}
