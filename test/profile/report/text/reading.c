/* Searches and cuts the text of a report. */
#include "test/profile/report/text/reading.h"

#include "test/support/support.h"

#include <regex.h>
#include <string.h>

void need_source_lines(void)
{
    if (is_emulated())
        skip();
}

size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

const char *squeezed(const char *text)
{
    char *copy = (char *)formatted("%s", text), *end = copy;
    for (; *text; text++) {
        if (text[0] != ' ' || text[1] != ' ')
            *end++ = *text;
    }
    *end = '\0';
    return copy;
}

const char *between(const char *text, const char *start, const char *end)
{
    assert_contains(text, start);
    const char *first = strstr(text, start), *last = strstr(first + strlen(start), end);
    return last ? formatted("%.*s", (int)(last - first + 1), first) : first;
}

void check_matches(const char *text, const char *pattern, const char *file, int line)
{
    regex_t expression;
    assert_int_equal(regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
    int result = regexec(&expression, text, 0, NULL, 0);
    regfree(&expression);
    if (result != 0)
        fail_msg("%s:%d: nothing matches\n%s\nin\n%s", file, line, pattern, text);
}
