/* A batch job that ends with an empty heap, but needs far more than its input for a moment.
 * It knows nothing of profalloc. */
#include <stdlib.h>

enum { ROWS = 50000, ROW_SIZE = 1000 };

void *rows[ROWS], *text, *compressed;

static void load_rows(void)
{
    for (int i = 0; i < ROWS; i++)
        rows[i] = malloc(ROW_SIZE);
}

static void render_text(void)
{
    text = malloc(3UL * ROWS * ROW_SIZE);
}

static void compress_text(void)
{
    compressed = malloc(20000000);
}

static void free_rows(void)
{
    for (int i = 0; i < ROWS; i++)
        free(rows[i]);
}

int main(void)
{
    load_rows();
    render_text();
    compress_text();
    free_rows(); /* could have come before compress_text */
    free(text);
    free(compressed);
    return 0;
}
