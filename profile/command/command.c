/* Allocation for a command that has nothing better to do without memory than to stop. */
#include "profile/command/command.h"

#include <stdarg.h>
#include <stdio.h>

int failure_status = 2;

void *checked(void *allocation)
{
    if (!allocation)
        FAIL("out of memory");
    return allocation;
}

char *new_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
