/* Loses a parent that holds a child of its own and one from another function. With an argument it
 * loses one more block, which has nothing to do with them. */
#include <stdlib.h>

#define NAMED __attribute__((noinline))

static void *volatile last;

static NAMED void *new_child(void)
{
    last = calloc(1, 40);
    return last;
}

static NAMED void vendor_cache(void *child)
{
    void *volatile *parent = calloc(1, 24);
    parent[0] = child;
    last = (void *)parent;
}

static NAMED void own_mistake(void)
{
    last = calloc(1, 56);
}

int main(int count, char **arguments)
{
    vendor_cache(new_child());
    if (count > 1)
        own_mistake();
    last = NULL;
}
