/* A service that grows. Of its three kinds of memory (a table, a cache and each request's own),
 * one leaks on an error path. It writes leak.txt. */
#include <profalloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { WARM_UP = 100000, REQUESTS = 4000000, CACHE_SLOTS = 20000, FAILS_ONE_IN = 100 };

void *routes, *cache[CACHE_SLOTS], *current_request;

static void load_routes(void)
{
    routes = calloc(1, 64 << 20);
}

static void cache_reply(unsigned id)
{
    free(cache[id % CACHE_SLOTS]);
    cache[id % CACHE_SLOTS] = malloc(2000);
}

static void read_request(void)
{
    PROFALLOC_SCOPED_TAG("request");
    current_request = malloc(800);
}

static void serve(unsigned id)
{
    read_request();
    if (id % FAILS_ONE_IN == 0)
        return; /* the leak */
    cache_reply(id - id / FAILS_ONE_IN);
    free(current_request);
}

int main(void)
{
    load_routes();
    for (unsigned id = 0; id < REQUESTS; id++) {
        if (id == WARM_UP)
            profalloc_mark();
        serve(id);
    }
    if (profalloc_dump("leak.txt") != 0) {
        perror("leak.txt");
        return 1;
    }
    return 0;
}
