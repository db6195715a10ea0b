/* Requests are read within their limits, and no client holds up another. */
#include "profile/command/serve/connections.h"
#include "test/support/support.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define GET(path) "GET " path " HTTP/1.1\r\nHost: x\r\n\r\n"
#define HOUR (3600 * (uint64_t)NANOSECONDS_PER_SECOND)

static struct http_request request;

static enum http_status parse(const char *text)
{
    return parse_request(text, strlen(text), &request);
}

static void a_request_is_whole_only_with_its_last_byte(void **state)
{
    const char *text = "POST http://h/symbol?a=1 HTTP/1.1\r\ncontent-LENGTH:  3 \nX: y\r\n\r\nabc";
    for (size_t size = 0; size < strlen(text); size++)
        assert_int_equal(parse_request(text, size, &request), HTTP_INCOMPLETE);
    assert_int_equal(parse(text), HTTP_OK);
    assert_int_equal(request.method, HTTP_POST);
    assert_string_equal(request.path, "/symbol");
    assert_string_equal(request.query, "a=1");
    assert_string_equal(request.host, "h");
    assert_memory_equal(request.body, "abc", request.body_size);
}

static void each_bad_request_gets_its_status_and_a_reason(void **state)
{
    const struct {
        const char *text;
        enum http_status status;
    } cases[] = {
        { "hello\r\n", 400 },
        { "GET / HTTP/2\r\n", 400 },
        { "GET metrics HTTP/1.1\r\n", 400 },
        { "GET /\x01 HTTP/1.1\r\n", 400 },
        { "DELETE / HTTP/1.1\r\n", 405 },
        { "GET / HTTP/1.1\r\nno colon\r\n", 400 },
        { "GET / HTTP/1.1\r\nContent-Length : 1\r\n", 400 },
        { "GET / HTTP/1.1\r\nA: b\rc\r\n", 400 },
        { formatted("GET / HTTP/1.1\r\nHost: %0*d\r\n", LONGEST_HTTP_HOST + 1, 0), 400 },
        { "POST / HTTP/1.1\r\nContent-Length: -1\r\n", 400 },
        { "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 1\r\n", 400 },
        { "POST / HTTP/1.1\r\nContent-Length: 1048577\r\n", 413 },
        { "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n", 411 },
        { formatted("GET /%0*d HTTP/1.1\r\n", LONGEST_HTTP_TARGET, 0), 414 },
        { formatted("GET / HTTP/1.1\r\nA: %0*d", LONGEST_HTTP_HEAD, 0), 431 },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(cases[i].text), cases[i].status);
        assert_non_null(request.refusal);
    }
}

static void parameters_are_whole_numbers_or_absent(void **state)
{
    uint64_t number = 7;
    parse(GET("/?gc&xpid=1&debug=&PID=42&seconds=1.5"));
    assert_true(read_parameter(&request, "gc", &number) &&
                read_parameter(&request, "debug", &number) &&
                read_parameter(&request, "other", &number));
    assert_int_equal(number, 7);
    assert_true(read_parameter(&request, "pid", &number));
    assert_int_equal(number, 42);
    assert_false(read_parameter(&request, "seconds", &number));
}

static struct {
    struct service service;
    int listener;
    pthread_t thread;
    atomic_bool is_stopped;
    atomic_int releases;
} mock;

static void answer(const struct http_request *asked, struct response *response)
{
    static const char block[MIB];
    if (!response->pending && strstr(asked->path, "later")) {
        response->pending = &mock;
        response->wait_nanoseconds = strstr(asked->path, "much") ? HOUR : 1;
    }
    for (size_t i = 0; strcmp(asked->path, "/large") == 0 && i < 16; i++)
        pfa_write_bytes(response->body, block, sizeof block);
    write_text(response->body, asked->path);
}

static void release(void *pending)
{
    mock.releases++;
}

static bool keep_serving(void)
{
    return !mock.is_stopped;
}

static void *serve(void *unused)
{
    serve_connections(mock.listener, &mock.service);
    return unused;
}

static void start(uint64_t request_nanoseconds)
{
    char *url;
    mock.service = (struct service){ answer, release, keep_serving, request_nanoseconds, HOUR };
    mock.listener = open_listener(":0", &url);
    assert_contains(url, "http://127.0.0.1:");
    free(url);
    mock.is_stopped = false;
    mock.releases = 0;
    assert_int_equal(pthread_create(&mock.thread, NULL, serve, NULL), 0);
}

static int send_text(const char *text)
{
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(getsockname(mock.listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, size), 0);
    assert_int_equal(send(client, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    return client;
}

static int stop(void **state)
{
    mock.is_stopped = true;
    shutdown(mock.listener, SHUT_RD);
    pthread_join(mock.thread, NULL);
    return close(mock.listener);
}

/* Its start. */
static const char *response_on(int client)
{
    char text[KIB] = "";
    assert_true(recv(client, text, sizeof text - 1, MSG_WAITALL) >= 0);
    close(client);
    return formatted("%s", text);
}

static void clients_that_stall_in_any_way_hold_up_no_other(void **state)
{
    start(HOUR);
    int stalled[2 * MOST_CONNECTIONS];
    int deaf = send_text(GET("/large")), waiting = send_text(GET("/much-later"));
    for (size_t i = 0; i < COUNT_OF(stalled); i++)
        stalled[i] = send_text(i % 2 ? "GET /" : "");
    assert_contains(response_on(send_text(GET("/prompt"))), "\r\n\r\n/prompt");
    assert_contains(response_on(deaf), "Content-Length: 16777222\r\n");
    assert_int_equal(mock.releases, 0);
    close(waiting);
    while (mock.releases == 0)
        usleep(1000);
    for (size_t i = 0; i < COUNT_OF(stalled); i++)
        close(stalled[i]);
}

static void a_slow_request_is_refused_and_a_deferred_answer_comes(void **state)
{
    start(NANOSECONDS_PER_SECOND / 5);
    int slow = send_text("GET /");
    assert_contains(response_on(send_text(GET("/later"))), "\r\n\r\n/later");
    assert_int_equal(mock.releases, 1);
    assert_contains(response_on(slow), "HTTP/1.1 408 Request Timeout\r\n");
}

static void a_refusal_reaches_a_client_that_sent_too_much(void **state)
{
    start(HOUR);
    assert_contains(response_on(send_text(formatted("GET /%0*d", 4 * LONGEST_HTTP_HEAD, 0))),
                    "longer than 16 KiB");
    const char *head = response_on(send_text("HEAD /abc HTTP/1.0\r\n\r\n"));
    assert_contains(head, "Content-Length: 4\r\n");
    assert_lacks(head, "abc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_is_whole_only_with_its_last_byte),
        cmocka_unit_test(each_bad_request_gets_its_status_and_a_reason),
        cmocka_unit_test(parameters_are_whole_numbers_or_absent),
        cmocka_unit_test_teardown(clients_that_stall_in_any_way_hold_up_no_other, stop),
        cmocka_unit_test_teardown(a_slow_request_is_refused_and_a_deferred_answer_comes, stop),
        cmocka_unit_test_teardown(a_refusal_reaches_a_client_that_sent_too_much, stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
