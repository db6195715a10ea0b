/* Moves requests and responses over many connections at once, on one thread. */
#pragma once

#include "profile/command/serve/http.h"
#include "profile/support/writer.h"

#include <stdbool.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* Starts as an empty 200 in plain text. */
struct response {
    enum http_status status;
    const char *content_type;
    struct writer *body;
    /* To answer later, set both. The same request then comes again, with `pending` as it was. */
    uint64_t wait_nanoseconds;
    void *pending;
};

struct service {
    void (*answer)(const struct http_request *request, struct response *response);
    void (*release)(void *pending); /* once, whether the client waited or not */
    bool (*keep_serving)(void);     /* asked at least once a second */
    /* For a request to arrive, and for its response to be taken. */
    uint64_t request_nanoseconds, response_nanoseconds;
};

enum { MOST_CONNECTIONS = 64 };

void serve_connections(int listener, const struct service *service);

/* ---- listener.c ----
 * The socket that `profalloc serve` listens on. */

/* Takes PORT, :PORT, ADDRESS:PORT or [ADDRESS]:PORT; without an address it is 127.0.0.1. Returns
 * a socket that does not block, and its URL. Gives up if it cannot. */
int open_listener(const char *argument, char **url);

/* Whether only this machine can reach it. */
bool is_on_loopback(int listener);
