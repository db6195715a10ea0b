/* Holds memory at three sites and prints the profile. `make demo` builds and runs it. */
#include <profalloc.h>
#include <stdlib.h>

void *tables[6], *tokens[300], *buffer;

static void load_tables(void)
{
#pragma GCC unroll 1 /* unrolled, these would be six sites */
    for (int i = 0; i < 6; i++)
        tables[i] = malloc(100000);
}

static void read_tokens(void)
{
    for (int i = 0; i < 300; i++)
        tokens[i] = malloc(1000);
}

int main(void)
{
    load_tables();
    read_tokens();
    buffer = malloc(100000);
    profalloc_print_profile(70); /* the largest sites, until they pass 70% of the heap */
    return 0;
}
