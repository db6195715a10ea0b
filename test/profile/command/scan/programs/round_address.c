/* Holds a chunk that spans a multiple of 4 GiB, beside two counters that together spell that
 * address, and waits to be scanned. */
#include "subject.h"

enum { SIZE = 40 << 20, MOST_TRIES = 2000 };

static _Thread_local uint64_t counters[2];
static struct __attribute__((packed)) {
    char kind[4];
    char *cursor;
} packed;

static NOT_INLINED void fill(void)
{
    char *tried[MOST_TRIES];
    size_t count = 0;
    while (!packed.cursor) {
        char *chunk = malloc(SIZE);
        if (!chunk || count == MOST_TRIES)
            abort();
        counters[1] = (uintptr_t)(chunk + SIZE - 1) >> 32;
        if (counters[1] != (uintptr_t)chunk >> 32)
            packed.cursor = chunk + 1;
        else
            tried[count++] = chunk;
    }
    while (count != 0)
        free(tried[--count]);
    ESCAPE(counters);
    ESCAPE(&packed);
}

int main(void)
{
    fill();
    wipe_stale_pointers();
    await_scan();
}
