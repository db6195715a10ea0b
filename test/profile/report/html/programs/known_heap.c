/* Makes a heap whose figures the browser's tests know, and prints its page. */
#include "profalloc.h"

#include <stdlib.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1024, TABLE_BLOCKS = 300, CACHE_BLOCKS = 100 };

static void *volatile table[TABLE_BLOCKS], *volatile cache[CACHE_BLOCKS];

static __attribute__((noinline)) void load_table(void)
{
    for (int i = 0; i < TABLE_BLOCKS; i++)
        table[i] = malloc(BLOCK_SIZE);
}

static __attribute__((noinline)) void fill_cache(void)
{
    PROFALLOC_SCOPED_TAG("<cache>");
    for (int i = 0; i < CACHE_BLOCKS; i++)
        cache[i] = malloc(BLOCK_SIZE);
}

int main(void)
{
    load_table();
    profalloc_mark();
    fill_cache();
    for (int i = 0; i < TABLE_BLOCKS; i++)
        free(table[i]);
    return profalloc_dump_fd(STDOUT_FILENO, "html") != 0;
}
