/* Reads requests and writes the heads of responses, after RFC 9112. */
#include "profile/command/serve/http.h"

#include "profile/command/command.h"
#include "profile/runtime/options/values.h"

#include <string.h>

static enum http_status refuse(struct http_request *request, enum http_status status,
                               const char *why)
{
    request->refusal = why;
    return status;
}

static bool is_printable(const char *text)
{
    while (*text > ' ' && *text <= '~')
        text++;
    return !*text;
}

/* The first that a request names counts: that of its first line wins over the header. */
static enum http_status take_host(struct http_request *request, const char *host, size_t length)
{
    if (length > LONGEST_HTTP_HOST)
        return refuse(request, HTTP_BAD_REQUEST, "the host's name is longer than any can be");
    if (!*request->host)
        memcpy(request->host, host, length);
    return HTTP_INCOMPLETE;
}

static enum http_status parse_first_line(char *line, struct http_request *request)
{
    static const char *const methods[] = { "GET", "HEAD", "POST" };
    const char *method = strsep(&line, " "), *target = strsep(&line, " "), *version = line;
    if (!version || (strcmp(version, "HTTP/1.1") != 0 && strcmp(version, "HTTP/1.0") != 0))
        return refuse(request, HTTP_BAD_REQUEST, "expected a line such as GET /metrics HTTP/1.1");
    size_t known = 0;
    while (known < COUNT_OF(methods) && strcmp(method, methods[known]) != 0)
        known++;
    if (known == COUNT_OF(methods))
        return refuse(request, HTTP_METHOD_NOT_ALLOWED, "this server is read-only: use GET");
    request->method = (enum http_method)known;
    if (strlen(target) > LONGEST_HTTP_TARGET)
        return refuse(request, HTTP_URI_TOO_LONG, "the URL is longer than 2 KiB");
    /* A request through a proxy may name the scheme and the host too. */
    const char *host = "";
    if (strncasecmp(target, "http://", strlen("http://")) == 0) {
        host = target + strlen("http://");
        target = strchr(host, '/') ? strchr(host, '/') : "/";
    }
    if (*target != '/' || !is_printable(target))
        return refuse(request, HTTP_BAD_REQUEST, "expected a path of printable ASCII, from /");
    size_t path_length = strcspn(target, "?");
    memcpy(request->path, target, path_length);
    if (target[path_length])
        stpcpy(request->query, target + path_length + 1);
    return take_host(request, host, strcspn(host, "/"));
}

static enum http_status parse_field(char *line, struct http_request *request, bool *has_length)
{
    const char *name = strsep(&line, ":");
    if (!line || !*name || !is_printable(name))
        return refuse(request, HTTP_BAD_REQUEST, "expected a header such as Name: value");
    if (strcasecmp(name, "Transfer-Encoding") == 0)
        return refuse(request, HTTP_LENGTH_REQUIRED, "send the body with a Content-Length");
    const char *value = pfa_trim(line);
    if (strcasecmp(name, "Host") == 0)
        return take_host(request, value, strlen(value));
    if (strcasecmp(name, "Content-Length") != 0)
        return HTTP_INCOMPLETE;
    uint64_t length;
    if (*has_length || !pfa_scan_digits(&value, &length) || *value)
        return refuse(request, HTTP_BAD_REQUEST, "expected one Content-Length, in digits");
    if (length > LONGEST_HTTP_BODY)
        return refuse(request, HTTP_CONTENT_TOO_LARGE, "the body is longer than 1 MiB");
    *has_length = true;
    request->body_size = length;
    return HTTP_INCOMPLETE;
}

enum http_status parse_request(const char *bytes, size_t size, struct http_request *request)
{
    char line[LONGEST_HTTP_HEAD];
    bool has_length = false;
    memset(request, 0, sizeof *request);
    for (size_t start = 0;;) {
        const char *end = memchr(bytes + start, '\n', LESSER(size, LONGEST_HTTP_HEAD) - start);
        if (!end && size >= LONGEST_HTTP_HEAD)
            return refuse(request, HTTP_HEAD_TOO_LARGE, "the headers are longer than 16 KiB");
        if (!end)
            return HTTP_INCOMPLETE;
        size_t next = (size_t)(end + 1 - bytes), length = next - 1 - start;
        length -= length != 0 && end[-1] == '\r';
        *(char *)mempcpy(line, bytes + start, length) = '\0';
        if (strcspn(line, "\r") != length)
            return refuse(request, HTTP_BAD_REQUEST, "expected lines of text: this is plain HTTP");
        if (start != 0 && length == 0) {
            request->body = bytes + next;
            return size - next >= request->body_size ? HTTP_OK : HTTP_INCOMPLETE;
        }
        enum http_status status =
            start == 0 ? parse_first_line(line, request) : parse_field(line, request, &has_length);
        if (status != HTTP_INCOMPLETE)
            return status;
        start = next;
    }
}

bool read_parameter(const struct http_request *request, const char *name, uint64_t *number)
{
    for (const char *next = request->query; *next; next += *next == '&') {
        const char *end = strchrnul(next, '&'), *value = next + strcspn(next, "=&");
        if (pfa_spells(next, (size_t)(value - next), name) && value < end && ++value < end)
            return pfa_scan_digits(&value, number) && value == end;
        next = end;
    }
    return true;
}

static const char *reason_for(enum http_status status)
{
    static const struct {
        enum http_status status;
        const char *reason;
    } reasons[] = {
        { HTTP_OK, "OK" },
        { HTTP_BAD_REQUEST, "Bad Request" },
        { HTTP_FORBIDDEN, "Forbidden" },
        { HTTP_NOT_FOUND, "Not Found" },
        { HTTP_METHOD_NOT_ALLOWED, "Method Not Allowed" },
        { HTTP_REQUEST_TIMEOUT, "Request Timeout" },
        { HTTP_GONE, "Gone" },
        { HTTP_LENGTH_REQUIRED, "Length Required" },
        { HTTP_CONTENT_TOO_LARGE, "Content Too Large" },
        { HTTP_URI_TOO_LONG, "URI Too Long" },
        { HTTP_TOO_MANY_REQUESTS, "Too Many Requests" },
        { HTTP_HEAD_TOO_LARGE, "Request Header Fields Too Large" },
        { HTTP_UNAVAILABLE, "Service Unavailable" },
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (reasons[i].status == status)
            return reasons[i].reason;
    }
    return "Internal Server Error";
}

char *response_head(enum http_status status, const char *content_type, size_t body_size)
{
    /* pprof shows the body of an error only if it has the header X-Go-Pprof. */
    return new_text("HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s%s"
                    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
                    "Connection: close\r\n\r\n",
                    status, reason_for(status), content_type, body_size,
                    status == HTTP_METHOD_NOT_ALLOWED ? "Allow: GET, HEAD\r\n" : "",
                    status != HTTP_OK ? "X-Go-Pprof: 1\r\n" : "");
}
