/* Builds a heap with known figures, and dumps it as before.pb.gz and after.* in the working
 * directory. The tests know its lines. */
#include <pthread.h>
#include <stdlib.h>

#include "profalloc.h"

enum { ROW_SIZE = 100000, SPIKE_SIZE = 5000000, NODE_SIZE = 48, NODE_COUNT = 1000 };
enum { TAG_COUNT = 2000 };

static void *volatile kept;

static inline __attribute__((always_inline)) void add_row(void)
{
    kept = malloc(ROW_SIZE);
}

static __attribute__((noinline)) void load_table(int rows)
{
    while (rows-- > 0)
        add_row();
}

static __attribute__((noinline)) void spike(void)
{
    kept = malloc(SPIKE_SIZE);
    free(kept);
}

static void *parse(void *unused)
{
    pthread_setname_np(pthread_self(), "work\"er\xff");
    PROFALLOC_SCOPED_TAG("parser");
    for (int i = 0; i < NODE_COUNT; i++)
        kept = malloc(NODE_SIZE);
    profalloc_set_tag("a\n\\\xc3");
    kept = malloc(7);
    return NULL;
}

/* Many parts, so that the pprof file spans several gzip blocks. */
static __attribute__((noinline)) void use_many_tags(void)
{
    char tag[] = "tag ...";
    for (int i = 0; i < TAG_COUNT; i++) {
        for (int digit = 0, rest = i; digit < 3; digit++, rest /= 26)
            tag[sizeof "tag" + (size_t)digit] = (char)('a' + rest % 26);
        PROFALLOC_SCOPED_TAG(tag);
        kept = malloc(1);
    }
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, parse, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    use_many_tags();
    load_table(6);
    spike();
    if (profalloc_dump("before.pb.gz") != 0)
        return 1;
    profalloc_mark();
    load_table(3);
    return profalloc_dump("after.pb.gz") || profalloc_dump("after.json") ||
           profalloc_dump("after.folded");
}
