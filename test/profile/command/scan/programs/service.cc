/* Holds memory in the ways that services do, and waits to be scanned. */
#include "subject.h"

#include <list>
#include <vector>

struct Session {
    virtual ~Session() = default;
    node *buffer = new_node(4096);
};

struct Record {
    char text[100];
};

/* One root, and in it two containers that one function feeds. */
struct Server {
    std::list<Record> pending, done;
    std::vector<Session *> sessions;
};

static Server *server;
static node *small_queue, *large_queue, *by_name, *by_age;
static node *table[20000], *buffers[100];
static std::vector<std::vector<int>> odd_rows, even_rows;

static NOT_INLINED void enqueue(node **queue, int count)
{
    while (count-- != 0) {
        node *item = new_node(256);
        item->next = *queue;
        *queue = item;
    }
    ESCAPE(queue);
}

static NOT_INLINED void add_records(std::list<Record> &records, size_t count)
{
    records.resize(count);
}

static NOT_INLINED void fill()
{
    enqueue(&small_queue, 1000);
    enqueue(&large_queue, 9000);
    server = new Server;
    add_records(server->pending, 10000);
    add_records(server->done, 30000);
    server->sessions.reserve(1000);
    for (int i = 0; i < 1000; i++)
        server->sessions.push_back(new Session);
    by_name = new_node(32);
    by_age = new_list(2, 32);
    by_name->next = by_age->next->next = new_list(500, 320);
    for (node *&slot : table)
        slot = new_node(16);
    for (node *&slot : buffers)
        slot = new_node(1024);
    /* As if it were left from the chunk's last use. */
    buffers[50][60].other = small_queue->next;
    ESCAPE(buffers);
    /* Each fills its chunk, so it ends where the other's starts. */
    for (int i = 0; i < 100; i++) {
        odd_rows.emplace_back(128);
        even_rows.emplace_back(128);
    }
    ESCAPE(table);
    ESCAPE(&by_name);
    ESCAPE(&by_age);
}

int main()
{
    fill();
    wipe_stale_pointers();
    node *cursor = large_queue->next;
    ESCAPE(&cursor);
    await_scan();
}
