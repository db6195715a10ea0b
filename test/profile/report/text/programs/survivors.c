/* Allocates COUNT blocks of SIZE bytes, and frees all but one in EVERY.
 * Usage: survivors COUNT SIZE EVERY */
#include <stdlib.h>
#include <string.h>

void *blocks[400000];

int main(int argument_count, char **arguments)
{
    size_t count = strtoul(arguments[1], NULL, 10), size = strtoul(arguments[2], NULL, 10),
           every = strtoul(arguments[3], NULL, 10);
    for (size_t i = 0; i < count; i++)
        blocks[i] = memset(malloc(size), 1, size);
    for (size_t i = 0; i < count; i++) {
        if (i % every != 0)
            free(blocks[i]);
    }
    return 0;
}
