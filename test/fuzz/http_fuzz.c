/* Feeds any bytes to all that looks at a client's input in `profalloc serve`: the request, its
 * parameters, and the addresses that pprof wants named. */
#include "profile/command/serve/counters.h"
#include "profile/command/serve/http.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int discard_output(struct writer *writer, const char *bytes, size_t size)
{
    return 0;
}

static const struct address_space *one_module(void)
{
    static struct address_space places;
    static struct arena arena;
    static const struct profalloc_module module = {
        .path = "/lib/a\n.so", .build_id = "", .start = 0x1000, .end = 0x9000
    };
    if (places.list.count == 0)
        catalog_module(&(struct catalog){ .arena = &arena, .places = &places }, &module);
    return &places;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    struct http_request request, start;
    enum http_status status = parse_request(bytes, size, &request);
    enum http_status earlier = parse_request(bytes, size / 2, &start);
    assert(earlier == HTTP_INCOMPLETE || earlier == status);
    assert((status > HTTP_OK) == (request.refusal != NULL));
    if (status != HTTP_OK)
        return 0;
    assert(*request.path == '/' && request.body + request.body_size <= bytes + size);
    uint64_t number;
    read_parameter(&request, "seconds", &number);
    char buffer[KIB];
    struct writer out = { .buffer = buffer, .capacity = sizeof buffer, .sink = discard_output };
    write_symbols(&out, one_module(), request.body, request.body_size);
    return 0;
}
