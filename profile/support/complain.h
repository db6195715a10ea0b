/* The one-line messages with which the library and the command report trouble. */
#pragma once

/* Writes "profalloc: ", the pieces up to a NULL, and a newline. Control characters become '?', so
 * it is one line whatever the user typed. Keeps errno. */
void pfa_complain(int descriptor, const char *const *pieces);
#define COMPLAIN(descriptor, ...) \
    pfa_complain(descriptor, (const char *const[]){ __VA_ARGS__, NULL })
