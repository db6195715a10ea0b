/* What each path gives. */
#pragma once

#include "profalloc.h"
#include "profile/command/serve/connections.h"
#include "profile/command/serve/served.h"

#include <stdbool.h>

/* Comes first. The readings are those of the start, and stay for good, as do the processes. */
void begin_answers(struct processes *processes, const struct readings *first, bool checks_host);

void answer_request(const struct http_request *request, struct response *response);
void release_pending(void *pending);

/* ---- host_names.c ----
 * The names by which the server may be asked. A web page can point a name of its own at this
 * machine, and so read a server that answers to any. */

/* Takes the value of --allow-host: names, separated by commas. Gives up on a bad one. */
void allow_hosts(const char *argument);

/* Whether a flag has named any. */
bool has_allowed_hosts(void);

/* `authority` is a request's Host, with or without a port. It may be empty, which no browser's is.
 */
bool is_allowed_host(const char *authority);

/* ---- privacy.c ----
 * Keeps from those who can reach the socket what /proc keeps from other users. */

/* Changes the snapshot in place: the command becomes the program's name, which must last as long,
 * and each module moves to a made-up address that depends only on its build. */
void hide_private_facts(const struct profalloc_snapshot *snapshot, const char *program);
