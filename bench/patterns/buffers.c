/* Patterns of buffers, each of whose pages is written, and read before the free. */
#include "bench/patterns/patterns.h"

#include <string.h>

struct buffer {
    unsigned char *bytes;
    size_t size;
};

/* Grows the buffer, or makes it if it is empty, and writes to each new page. */
static void extend(struct buffer *buffer, size_t size)
{
    buffer->bytes = checked(buffer->bytes ? realloc(buffer->bytes, size) : malloc(size));
    size_t first_new = (buffer->size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    buffer->bytes[size - 1] = 1;
    for (size_t offset = first_new; offset < size; offset += PAGE_BYTES)
        buffer->bytes[offset] = (unsigned char)(size + offset / PAGE_BYTES);
    buffer->size = size;
}

static uint64_t release(struct buffer *buffer)
{
    uint64_t sum = 0;
    for (size_t offset = 0; offset < buffer->size; offset += PAGE_BYTES)
        sum += buffer->bytes[offset];
    free(buffer->bytes);
    *buffer = (struct buffer){ 0 };
    return sum;
}

static uint64_t release_all(struct buffer *buffers, size_t count)
{
    uint64_t sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += release(&buffers[index]);
    return sum;
}

static uint64_t replace_buffers(size_t count, size_t steps,
                                void (*make)(struct buffer *, uint64_t *state))
{
    struct buffer *buffers = checked(calloc(count, sizeof *buffers));
    uint64_t state = 5, sum = 0;
    for (size_t step = 0; step < steps; step++) {
        struct buffer *buffer = &buffers[random_below(&state, count)];
        sum += release(buffer);
        make(buffer, &state);
    }
    sum += release_all(buffers, count);
    free(buffers);
    return sum;
}

static void make_medium(struct buffer *buffer, uint64_t *state)
{
    enum { DOUBLINGS_TO_1_MIB = 9 };
    extend(buffer, spread_size(state, 2 * KIB, DOUBLINGS_TO_1_MIB));
}

uint64_t medium_buffers(size_t percent)
{
    enum { BUFFERS = 128, STEPS_PER_PERCENT = 4000 };
    return replace_buffers(BUFFERS, percent * STEPS_PER_PERCENT, make_medium);
}

/* Filled whole, as an image or a file would be. */
static void make_huge(struct buffer *buffer, uint64_t *state)
{
    buffer->size = 5 * MIB + random_below(state, 20 * MIB);
    buffer->bytes = memset(checked(malloc(buffer->size)), (int)(buffer->size % 256), buffer->size);
}

uint64_t huge_buffers(size_t percent)
{
    enum { BUFFERS = 8, STEPS_PER_PERCENT = 2 };
    return replace_buffers(BUFFERS, percent * STEPS_PER_PERCENT, make_huge);
}

/* Strings grow by each piece appended, to between 64 bytes and 8 KiB. Among them, arrays grow by
 * half, to between 1 KiB and 4 MiB. All grow in turns, so each has neighbours in its way. */
uint64_t realloc_growth(size_t percent)
{
    enum { STRINGS = 256, SHORTEST_STRING = 64, STRING_DOUBLINGS = 7, LONGEST_PIECE = 64 };
    enum { ARRAYS = 16, ARRAY_DOUBLINGS = 12, STEPS_PER_ARRAY_STEP = 64 };
    enum { STEPS_PER_PERCENT = 35000 };
    struct buffer buffers[STRINGS + ARRAYS] = { 0 };
    size_t final_sizes[STRINGS + ARRAYS] = { 0 };
    uint64_t state = 6, sum = 0;
    for (size_t step = 0; step < percent * STEPS_PER_PERCENT; step++) {
        int is_array = step % STEPS_PER_ARRAY_STEP == 0;
        size_t index =
            is_array ? STRINGS + random_below(&state, ARRAYS) : random_below(&state, STRINGS);
        struct buffer *buffer = &buffers[index];
        if (buffer->size >= final_sizes[index]) {
            sum += release(buffer);
            final_sizes[index] = is_array ? spread_size(&state, KIB, ARRAY_DOUBLINGS)
                                          : spread_size(&state, SHORTEST_STRING, STRING_DOUBLINGS);
        }
        size_t piece = 1 + random_below(&state, LONGEST_PIECE);
        extend(buffer, buffer->size + piece + (is_array ? buffer->size / 2 : 0));
    }
    return sum + release_all(buffers, COUNT_OF(buffers));
}
