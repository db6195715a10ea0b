/* A heap with known figures. Writes early.json, grows, and writes late.json. With NEXT_RELEASE its
 * lines and addresses shift, one function is gone, and one call asks for more. */
#include "profalloc.h"

#include <pthread.h>
#include <stdlib.h>

#define FUNCTION __attribute__((noinline)) static void

static void *volatile kept, *volatile sessions[10];

#ifdef NEXT_RELEASE
#line 500
enum { INDEX_SIZE = 9000 };
#else
enum { INDEX_SIZE = 2000 };

FUNCTION load_legacy(void)
{
    kept = malloc(7000);
}
#endif

FUNCTION load_table(void)
{
    kept = malloc(50000);
    kept = malloc(INDEX_SIZE);
}

FUNCTION serve(int round)
{
    PROFALLOC_SCOPED_TAG("caf\xc3\xa9 \"orders\" \xf0\x9f\x9b\x92");
    kept = malloc(1000);
    free(sessions[round % 10]);
    sessions[round % 10] = malloc(300);
}

static void *work(void *unused)
{
    kept = malloc(100000);
    free(kept);
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t worker;
    load_table();
#ifndef NEXT_RELEASE
    load_legacy();
#endif
    if (pthread_create(&worker, NULL, work, NULL) != 0 || pthread_join(worker, NULL) != 0)
        return 1;
    /* Volatile, so that the loop is not unrolled into several sites. */
    int rounds = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 15;
    for (volatile int round = 0; round < rounds; round++) {
        if (round == rounds * 2 / 3 && (profalloc_dump("early.json") != 0 || profalloc_mark() != 0))
            return 1;
        serve(round);
    }
    return profalloc_dump("late.json");
}
