/* A message broker in C, all of whose state is in one struct. The backlog grows, and each client
 * that leaves is leaked, in a cycle with its subscription. With an argument the broker is behind a
 * global pointer, and otherwise behind one on main's stack. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct message {
    struct message *next;
    size_t length;
    char *body;
};

struct queue {
    struct message *head, *tail;
    size_t length;
};

struct subscription {
    char topic[40];
    struct client *client;
};

struct client {
    int id, references;
    char *name;
    struct subscription *subscription;
    char input[200];
};

struct broker {
    pthread_mutex_t lock;
    struct client *clients[64];
    struct queue backlog;
    char **topics;
};

struct broker *the_broker;

static void publish(struct broker *broker, int number)
{
    struct message *message = calloc(1, sizeof *message);
    message->length = 300;
    message->body = malloc(message->length);
    snprintf(message->body, message->length, "message %d", number);
    *(broker->backlog.tail ? &broker->backlog.tail->next : &broker->backlog.head) = message;
    broker->backlog.tail = message;
    broker->backlog.length++;
}

static void release(struct client *client)
{
    if (client && --client->references == 0) {
        free(client->name);
        free(client);
    }
}

static void accept_client(struct broker *broker, int id)
{
    struct client *client = calloc(1, sizeof *client);
    client->id = id;
    client->name = strdup("a client");
    client->subscription = calloc(1, sizeof *client->subscription);
    client->subscription->client = client;
    client->references = 2;
    release(broker->clients[id % 64]);
    broker->clients[id % 64] = client;
}

static void *work(void *context)
{
    struct broker *broker = context;
    for (int i = 0; i < 60000; i++) {
        pthread_mutex_lock(&broker->lock);
        publish(broker, i);
        if (i % 3 == 0)
            accept_client(broker, i);
        pthread_mutex_unlock(&broker->lock);
    }
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        publish(broker, 0);
    return NULL;
}

int main(int count, char **arguments)
{
    struct broker *broker = calloc(1, sizeof *broker);
    pthread_mutex_init(&broker->lock, NULL);
    broker->topics = calloc(1000, sizeof *broker->topics);
    for (int i = 0; i < 1000; i++)
        broker->topics[i] = strdup(arguments[0]);
    if (count > 1)
        the_broker = broker;
    pthread_t worker;
    pthread_create(&worker, NULL, work, broker);
    pthread_join(worker, NULL);
    return broker->backlog.length == 0;
}
