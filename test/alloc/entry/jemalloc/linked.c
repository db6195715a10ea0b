/* Is linked to jemalloc, and mixes its functions with the standard ones. */
#include <jemalloc/jemalloc.h>

static void *volatile table;

__attribute__((noinline)) static void grow_table(void)
{
    table = rallocx(malloc(1000), 20000000, MALLOCX_ALIGN(64));
}

int main(void)
{
    free(table = mallocx(100, MALLOCX_ZERO));
    sdallocx(table = malloc(100), 100, 0);
    grow_table();
    return !table;
}
