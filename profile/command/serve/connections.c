/* No socket blocks, and a response is made whole before it is sent. So a client can hold up the
 * others only for as long as its answer takes to make. */
#include "profile/command/serve/connections.h"

#include "alloc/base/os.h"
#include "profile/command/command.h"
#include "profile/support/arena.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    REQUEST_CAPACITY = LONGEST_HTTP_HEAD + LONGEST_HTTP_BODY,
    /* Past this, the oldest responses that clients have yet to take are dropped. */
    MOST_UNSENT_BYTES = 64 * MIB,
    LINGER = NANOSECONDS_PER_SECOND,
    TICK = NANOSECONDS_PER_SECOND,
};

/* To make room for a new connection, one in the earliest stage of this list goes. */
enum stage {
    UNUSED,
    /* Closing with unread input would reset the connection, and the client lose the response. */
    LINGERING,
    RECEIVING,
    SENDING,
    WAITING,
};

struct buffer {
    char *bytes;
    size_t size, capacity;
};

struct connection {
    enum stage stage;
    int socket;
    uint64_t deadline;
    struct arena arena; /* holds the input, of which only the used pages are resident */
    struct buffer input, output;
    size_t sent;
    void *pending;
};

struct server {
    const struct service *service;
    struct connection connections[MOST_CONNECTIONS];
};

static void drop(struct server *server, struct connection *connection)
{
    if (connection->stage != UNUSED)
        close(connection->socket);
    if (connection->pending)
        server->service->release(connection->pending);
    pfa_arena_free(&connection->arena);
    free(connection->output.bytes);
    memset(connection, 0, sizeof *connection);
}

static void enter(struct connection *connection, enum stage stage, uint64_t nanoseconds)
{
    connection->stage = stage;
    connection->deadline = pfa_os_time() + nanoseconds;
}

static int append(struct writer *writer, const char *bytes, size_t size)
{
    struct buffer *buffer = writer->context;
    if (size > buffer->capacity - buffer->size) {
        buffer->capacity = 2 * (buffer->size + size);
        buffer->bytes = checked(realloc(buffer->bytes, buffer->capacity));
    }
    if (size != 0)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return 0;
}

static void limit_unsent(struct server *server, const struct connection *newest)
{
    for (;;) {
        struct connection *oldest = NULL;
        size_t total = 0;
        for (size_t i = 0; i < MOST_CONNECTIONS; i++) {
            struct connection *other = &server->connections[i];
            if (other == newest || other->stage != SENDING)
                continue;
            total += other->output.size;
            if (!oldest || other->deadline < oldest->deadline)
                oldest = other;
        }
        if (total <= MOST_UNSENT_BYTES)
            return;
        drop(server, oldest);
    }
}

static void start_sending(struct server *server, struct connection *connection,
                          const struct response *response, struct buffer body, bool has_body)
{
    struct writer out = { .context = &connection->output };
    char *head = response_head(response->status, response->content_type, body.size);
    append(&out, head, strlen(head));
    append(&out, body.bytes, has_body ? body.size : 0);
    free(head);
    enter(connection, SENDING, server->service->response_nanoseconds);
    limit_unsent(server, connection);
}

/* The time that an answer takes is not the other clients' fault. */
static void extend_deadlines(struct server *server, uint64_t nanoseconds)
{
    for (size_t i = 0; i < MOST_CONNECTIONS; i++) {
        if (server->connections[i].stage != WAITING)
            server->connections[i].deadline += nanoseconds;
    }
}

/* Does nothing while more of the request can come. Otherwise an incomplete one gets `if_cut`. */
static void respond(struct server *server, struct connection *connection, enum http_status if_cut)
{
    struct http_request request;
    enum http_status status =
        parse_request(connection->input.bytes, connection->input.size, &request);
    if (status == HTTP_INCOMPLETE) {
        status = if_cut;
        request.refusal = "the request did not arrive whole";
    }
    if (status == HTTP_INCOMPLETE)
        return;
    char room[16 * KIB];
    struct buffer body = { 0 };
    struct writer out = {
        .buffer = room, .capacity = sizeof room, .sink = append, .context = &body
    };
    struct response response = { status, PLAIN_TEXT, &out, .pending = connection->pending };
    if (status == HTTP_OK) {
        uint64_t start = pfa_os_time();
        server->service->answer(&request, &response);
        extend_deadlines(server, pfa_os_time() - start);
    } else {
        write_text(&out, request.refusal);
        write_char(&out, '\n');
    }
    pfa_writer_flush(&out);
    if (response.wait_nanoseconds != 0) {
        connection->pending = response.pending;
        enter(connection, WAITING, response.wait_nanoseconds);
    } else {
        if (connection->pending)
            server->service->release(connection->pending);
        connection->pending = NULL;
        start_sending(server, connection, &response, body, request.method != HTTP_HEAD);
    }
    free(body.bytes);
}

static void receive(struct server *server, struct connection *connection)
{
    struct buffer *input = &connection->input;
    size_t kept = connection->stage == RECEIVING ? input->size : 0;
    ssize_t size = recv(connection->socket, input->bytes + kept, input->capacity - kept, 0);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size < 0 || (size == 0 && kept == 0)) {
        drop(server, connection);
    } else if (connection->stage == RECEIVING) {
        input->size += (size_t)size;
        respond(server, connection, size == 0 ? HTTP_BAD_REQUEST : HTTP_INCOMPLETE);
    }
}

static void transmit(struct server *server, struct connection *connection)
{
    struct buffer *output = &connection->output;
    ssize_t size = send(connection->socket, output->bytes + connection->sent,
                        output->size - connection->sent, MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN) {
        drop(server, connection);
    } else if (size > 0 && (connection->sent += (size_t)size) == output->size) {
        free(output->bytes);
        *output = (struct buffer){ 0 };
        shutdown(connection->socket, SHUT_WR);
        enter(connection, LINGERING, LINGER);
    }
}

static void advance(struct server *server, struct connection *connection, bool is_ready)
{
    if (is_ready && connection->stage == SENDING)
        transmit(server, connection);
    else if (is_ready && connection->stage == WAITING)
        drop(server, connection); /* the client has left */
    else if (is_ready && connection->stage != UNUSED)
        receive(server, connection);
    if (connection->stage == UNUSED || pfa_os_time() < connection->deadline)
        return;
    if (connection->stage == RECEIVING || connection->stage == WAITING)
        respond(server, connection, HTTP_REQUEST_TIMEOUT);
    else
        drop(server, connection);
}

static void admit(struct server *server, int listener)
{
    int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        /* Without descriptors the listener stays ready, and the loop would spin. */
        if (errno != EAGAIN && errno != ECONNABORTED)
            poll(NULL, 0, 100);
        return;
    }
    struct connection *chosen = &server->connections[0];
    for (size_t i = 1; i < MOST_CONNECTIONS; i++) {
        struct connection *other = &server->connections[i];
        if (other->stage < chosen->stage ||
            (other->stage == chosen->stage && other->deadline < chosen->deadline))
            chosen = other;
    }
    drop(server, chosen);
    chosen->socket = socket;
    chosen->input.bytes = checked(ARENA_NEW(&chosen->arena, char, REQUEST_CAPACITY));
    chosen->input.capacity = REQUEST_CAPACITY;
    enter(chosen, RECEIVING, server->service->request_nanoseconds);
}

void serve_connections(int listener, const struct service *service)
{
    static const short events[] = {
        [LINGERING] = POLLIN, [RECEIVING] = POLLIN, [SENDING] = POLLOUT, [WAITING] = POLLRDHUP
    };
    struct server server = { .service = service };
    while (service->keep_serving()) {
        struct pollfd sockets[MOST_CONNECTIONS + 1] = { [MOST_CONNECTIONS] = { listener, POLLIN,
                                                                               0 } };
        uint64_t now = pfa_os_time(), wake = now + TICK;
        for (size_t i = 0; i < MOST_CONNECTIONS; i++) {
            const struct connection *connection = &server.connections[i];
            bool is_used = connection->stage != UNUSED;
            sockets[i] =
                (struct pollfd){ is_used ? connection->socket : -1, events[connection->stage], 0 };
            if (is_used)
                wake = LESSER(wake, GREATER(connection->deadline, now));
        }
        poll(sockets, COUNT_OF(sockets), (int)((wake - now) / NANOSECONDS_PER_MILLISECOND) + 1);
        for (size_t i = 0; i < MOST_CONNECTIONS; i++)
            advance(&server, &server.connections[i], sockets[i].revents != 0);
        if (sockets[MOST_CONNECTIONS].revents != 0)
            admit(&server, listener);
    }
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        drop(&server, &server.connections[i]);
}
