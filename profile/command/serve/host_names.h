/* The names by which the server may be asked. A web page can point a name of its own at this
 * machine, and so read a server that answers to any. */
#pragma once

#include <stdbool.h>

/* Takes the value of --allow-host: names, separated by commas. Gives up on a bad one. */
void allow_hosts(const char *argument);

/* Whether a flag has named any. */
bool has_allowed_hosts(void);

/* `authority` is a request's Host, with or without a port. It may be empty, which no browser's is.
 */
bool is_allowed_host(const char *authority);
