/* Three faults in a C program that allocates through wrappers of its own. Each guilty line is
 * reached by several stacks, each of which holds less than the table does.
 * Usage: guilty_c leak|peak|kill */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, ROW_SIZE = 4000, ROWS = 2000 };

#define APART __attribute__((noinline)) static

struct row {
    struct row *next;
};

void *table, *volatile latest;
struct row *rows;

APART void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

/* No list of usual wrappers has this one. */
APART void *take_zeroed(size_t size)
{
    void *block = xmalloc(size);
    latest = memset(block, 0, size);
    return block;
}

APART void forget_requests(void)
{
    for (int i = 0; i < ROWS / 4; i++)
        latest = take_zeroed(ROW_SIZE); /* the leak */
}

APART void load_rows(void)
{
    for (int i = 0; i < ROWS; i++) {
        struct row *row = take_zeroed(ROW_SIZE); /* the peak */
        row->next = rows;
        rows = row;
    }
}

APART void read_upload(void)
{
    for (int i = 0; i < 8; i++)
        latest = take_zeroed(MIB); /* the kill */
}

static void free_rows(void)
{
    for (struct row *next; rows; rows = next) {
        next = rows->next;
        free(rows);
    }
}

int main(int count, char **arguments)
{
    char fault = arguments[count - 1][0];
    void (*step)(void) = fault == 'l' ? forget_requests : fault == 'p' ? load_rows : read_upload;
    table = take_zeroed((size_t)12 * MIB);
    step();
    step();
    step();
    step();
    if (fault == 'k')
        return raise(SIGKILL);
    free_rows();
    if (fault == 'p')
        free(table);
    return 0;
}
