/* An import that frees nearly all it allocated, yet stays large: a few index entries were
 * allocated among the rows, and each keeps a slab resident. It writes fragmentation.txt. */
#include <profalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 500000, ROWS_PER_ENTRY = 200, SIZE = 240 };

void *rows[ROWS], *entries[ROWS / ROWS_PER_ENTRY];

static void read_row(int number)
{
    rows[number] = malloc(SIZE);
    if (rows[number])
        memset(rows[number], 'r', SIZE);
}

static void add_index_entry(int number)
{
    entries[number] = calloc(1, SIZE);
}

int main(void)
{
    for (int i = 0; i < ROWS; i++) {
        read_row(i);
        if (i % ROWS_PER_ENTRY == 0)
            add_index_entry(i / ROWS_PER_ENTRY);
    }
    for (int i = 0; i < ROWS; i++)
        free(rows[i]);
    if (profalloc_dump("fragmentation.txt") != 0) {
        perror("fragmentation.txt");
        return 1;
    }
    return 0;
}
