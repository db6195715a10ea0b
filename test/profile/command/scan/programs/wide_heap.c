/* Holds 10 GiB that it never touches, more than the slab map's window, and waits to be scanned. */
#include "subject.h"

static void *table[40];

int main(void)
{
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        table[i] = malloc(256 << 20);
    ESCAPE(table);
    await_scan();
}
