/* Builds a heap whose shape the seed decides: more sites than a table has rows, of tiny to large
 * sizes, in several threads and tags, some freed, grown or leaked, with a mark on the way.
 * Usage: random_heap SEED */
#include "profalloc.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SLOTS = 20000,
    MOST_BURSTS = 150,
    MOST_THREADS = 4,
    BURST_BYTES = 2 << 20,
    DEEPEST = 3,
    SMALL = 1024
};

void *slots[SLOTS];
static unsigned seed;

static size_t below(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

#define SITE(name)                                                       \
    __attribute__((noinline)) static void name(void **slot, size_t size) \
    {                                                                    \
        *slot = realloc(*slot, size);                                    \
        __asm__ volatile("" : : "r"(#name));                             \
    }
#define NAME(name) name,
#define FOUR(apply, name) apply(name##0) apply(name##1) apply(name##2) apply(name##3)
#define SIXTEEN(apply, name) \
    FOUR(apply, name##0) FOUR(apply, name##1) FOUR(apply, name##2) FOUR(apply, name##3)
#define ALL(apply) SIXTEEN(apply, a) SIXTEEN(apply, b) SIXTEEN(apply, c) SIXTEEN(apply, d)
ALL(SITE)
static void (*const sites[])(void **, size_t) = { ALL(NAME) };

/* NOLINTNEXTLINE(misc-no-recursion): each depth is another stack to the same line. */
__attribute__((noinline)) static void burst(size_t depth)
{
    if (depth != 0) {
        burst(depth - 1);
        __asm__ volatile("");
        return;
    }
    size_t site = below(sizeof sites / sizeof *sites), size = (size_t)8 << below(17);
    size_t count = 1 + below(size < SMALL ? SLOTS / 8 : BURST_BYTES / size), fate = below(8);
    for (size_t i = 0; i < count; i++) {
        void **slot = &slots[below(SLOTS)];
        sites[site](slot, size + below(size));
        if (fate < 3)
            free(*slot);
        if (fate < 4)
            *slot = NULL;
    }
}

static void *work(void *unused)
{
    static const char *const tags[] = { NULL, NULL, "parser", "cache" };
    for (size_t bursts = below(MOST_BURSTS); bursts != 0; bursts--) {
        profalloc_set_tag(tags[below(4)]);
        burst(below(DEEPEST));
    }
    return unused;
}

int main(int count, char **arguments)
{
    seed = (unsigned)strtoul(arguments[1], NULL, 10);
    work(NULL);
    if (seed % 2)
        profalloc_mark();
    for (size_t threads = below(MOST_THREADS); threads != 0; threads--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    for (size_t i = below(2) ? SLOTS : below(SLOTS); i < SLOTS; i++) {
        free(slots[i]);
        slots[i] = NULL;
    }
    return 0;
}
