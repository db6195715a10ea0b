/* A proxy in C, whose state is made so late that it has no sample. It has a hash table with untyped
 * values, a list with links inside its items, and an array of structs. */
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct link {
    struct link *next, *previous;
};

typedef struct {
    long started;
    char *url;
    struct link link;
    char headers[200];
} request_t;

struct pair {
    struct pair *next;
    char *key;
    void *value;
};

typedef struct {
    size_t size;
    struct pair **buckets;
} table_t;

struct route {
    int port;
    char *pattern;
};

typedef struct {
    table_t *cookies;
    struct link pending;
    struct route *routes;
    size_t route_count;
} proxy_t;

static void *volatile scratch;

static __attribute__((noinline)) void serve(proxy_t *proxy, size_t number)
{
    request_t *request = malloc(sizeof *request);
    request->url = strdup("/");
    request->link = (struct link){ &proxy->pending, proxy->pending.previous };
    proxy->pending.previous = proxy->pending.previous->next = &request->link;

    struct pair *pair = malloc(sizeof *pair), **bucket = &proxy->cookies->buckets[number % 1024];
    *pair = (struct pair){ *bucket, strdup("cookie"), calloc(1, 500) };
    *bucket = pair;

    proxy->routes[proxy->route_count++] = (struct route){ 80, calloc(1, 150) };
}

static void *work(void *proxy)
{
    for (size_t number = 0; number < 20000; number++)
        serve(proxy, number);
    puts("ready");
    fflush(stdout);
    getchar();
    return NULL;
}

int main(void)
{
    for (int i = 0; i < 300000; i++)
        free(scratch = malloc(3000));
    proxy_t *proxy = calloc(1, sizeof *proxy);
    proxy->cookies = malloc(sizeof *proxy->cookies);
    *proxy->cookies = (table_t){ 1024, calloc(1024, sizeof(struct pair *)) };
    proxy->pending = (struct link){ &proxy->pending, &proxy->pending };
    proxy->routes = calloc(20000, sizeof *proxy->routes);
    pthread_t worker;
    pthread_create(&worker, NULL, work, proxy);
    pthread_join(worker, NULL);
    return proxy->route_count == 0;
}
