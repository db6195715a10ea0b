/* What each path gives. */
#pragma once

#include "profile/command/serve/connections.h"
#include "profile/command/serve/served.h"

/* Comes first. The readings are those of the start, and stay for good, as do the processes. */
void begin_answers(struct processes *processes, const struct readings *first, bool checks_host);

void answer_request(const struct http_request *request, struct response *response);
void release_pending(void *pending);
