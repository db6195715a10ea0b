/* As much HTTP/1.1 as scrapers and browsers need: one request for each connection. */
#pragma once

#include "alloc/base/base.h"

enum { LONGEST_HTTP_HEAD = 16 * KIB, LONGEST_HTTP_TARGET = 2 * KIB, LONGEST_HTTP_BODY = MIB };
/* The longest name that DNS has, and a port. */
enum { LONGEST_HTTP_HOST = 260 };

enum http_status {
    HTTP_INCOMPLETE = 0,
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_GONE = 410,
    HTTP_LENGTH_REQUIRED = 411,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_URI_TOO_LONG = 414,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_HEAD_TOO_LARGE = 431,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_UNAVAILABLE = 503,
};

enum http_method { HTTP_GET, HTTP_HEAD, HTTP_POST };

struct http_request {
    enum http_method method;
    char path[LONGEST_HTTP_TARGET + 1], query[LONGEST_HTTP_TARGET + 1];
    char host[LONGEST_HTTP_HOST + 1]; /* with any port; empty if the request names none */
    const char *body;                 /* within the bytes that were parsed; not terminated */
    size_t body_size;
    const char *refusal; /* why, if the status is an error */
};

/* Looks at all that a client has sent so far. It decides by LONGEST_HTTP_HEAD + LONGEST_HTTP_BODY
 * bytes at the latest, and further bytes never change its decision. */
enum http_status parse_request(const char *bytes, size_t size, struct http_request *request);

/* Leaves `number` alone if the query has no such parameter, or an empty one. Returns false if the
 * value is no whole number. */
bool read_parameter(const struct http_request *request, const char *name, uint64_t *number);

/* The head of a response, which the caller frees. */
char *response_head(enum http_status status, const char *content_type, size_t body_size);
