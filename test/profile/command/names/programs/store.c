/* Allocates through a usual wrapper and through one of its own, from a function that is inlined. */
#include <stdlib.h>

#include "profalloc.h"

#define APART __attribute__((noinline))

static void *volatile kept;
static volatile size_t unit = 1000000;

static APART void *xmalloc(size_t size)
{
    void *volatile memory = malloc(size);
    return memory;
}

static APART void *add_block(size_t size)
{
    void *volatile memory = calloc(1, size);
    return memory;
}

static APART void *pool_get(size_t size)
{
    void *volatile memory = add_block(size);
    return memory;
}

static inline __attribute__((always_inline)) void add_order(void)
{
    kept = pool_get(3 * unit);
}

static APART void load_orders(void)
{
    add_order();
    kept = xmalloc(2 * unit);
}

/* As C++ would name shop::load(unsigned long). */
APART void load(size_t size) __asm__("_ZN4shop4loadEm");
void load(size_t size)
{
    kept = malloc(size);
}

int main(int count, char **arguments)
{
    load_orders();
    load(unit);
    for (int i = 1; i < count; i++) {
        /* An argument is a file to write, or ! and a command to run meanwhile. */
        if (*arguments[i] == '!' ? system(arguments[i] + 1) : profalloc_dump(arguments[i]))
            return 1;
    }
    return 0;
}
