/* Patterns of large buffers that all have one size. */
#include "bench/patterns/patterns.h"

/* A function takes room for its worst case, formats a short message in it, and frees it. */
uint64_t scratch_buffers(size_t percent)
{
    enum { CALLS_PER_PERCENT = 60000 };
    uint64_t state = 7, sum = 0;
    for (size_t call = 0; call < percent * CALLS_PER_PERCENT; call++) {
        size_t length = small_size(&state);
        unsigned char *scratch = memset(checked(malloc(256 * KIB)), (int)(call % 256), length);
        __asm__ volatile("" : : "r"(scratch) : "memory"); /* keeps the stores and the load */
        sum += scratch[length - 1];
        free(scratch);
    }
    return sum;
}

enum { COLUMNS = 24 };

static uint64_t sum_of_row_maxima(uint32_t *const *columns, size_t rows)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < rows; row++) {
        uint32_t largest = 0;
        for (size_t column = 0; column < COLUMNS; column++)
            largest = columns[column][row] > largest ? columns[column][row] : largest;
        sum += largest;
    }
    return sum;
}

/* Tables are stored by column and scanned by row. Columns that start at the same offset in their
 * pages compete for one set of the cache. Each table's columns are twice the last one's. */
uint64_t arrays_in_step(size_t percent)
{
    enum { FEWEST_ROWS = 32768, MOST_ROWS = 262144, ROWS_READ_PER_PERCENT = 50000 };
    uint64_t state = 8, sum = 0;
    for (size_t rows = FEWEST_ROWS; rows <= MOST_ROWS; rows *= 2) {
        uint32_t *columns[COLUMNS];
        for (size_t column = 0; column < COLUMNS; column++) {
            columns[column] = checked(malloc(rows * sizeof(uint32_t)));
            for (size_t row = 0; row < rows; row++)
                columns[column][row] = next_random(&state);
        }
        for (size_t read = 0; read < percent * ROWS_READ_PER_PERCENT; read += rows) {
            columns[read % COLUMNS][random_below(&state, rows)] = next_random(&state);
            sum += sum_of_row_maxima(columns, rows);
        }
        for (size_t column = 0; column < COLUMNS; column++)
            free(columns[column]);
    }
    return sum;
}
