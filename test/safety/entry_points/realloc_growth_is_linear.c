/* Growing buffers in small alternating steps keeps their contents, and copies bytes in proportion
 * to their size, not to its square. */
#include "test/safety/support.h"
#include "test/support/every_system_call.h"

/* Growth by an eighth at a time would copy each byte nine times. */
enum { MOST_BUFFERS = 64, MOST_COPIES_PER_BYTE = 16 };

static bool was_remapped;

/* A block that the kernel moves is not copied. */
long pfa_system_call(long number, const long arguments[6])
{
    long result = enter_kernel(number, arguments);
    was_remapped |= number == SYS_mremap && result > 0;
    return result;
}

static char mark(size_t step, size_t buffer)
{
    return (char)(step % 101 + buffer);
}

static void grow(size_t count, size_t step_size, size_t final_size)
{
    char *buffers[MOST_BUFFERS] = { NULL };
    size_t steps = final_size / step_size, copied = 0;
    size_t limit = MOST_COPIES_PER_BYTE * count * final_size;
    for (size_t step = 0; step < steps && copied <= limit; step++) {
        for (size_t i = 0; i < count; i++) {
            uintptr_t before = (uintptr_t)buffers[i];
            was_remapped = false;
            buffers[i] = realloc(buffers[i], (step + 1) * step_size);
            CHECK(buffers[i]);
            if ((uintptr_t)buffers[i] != before && !was_remapped)
                copied += step * step_size;
            buffers[i][step * step_size] = mark(step, i);
        }
    }
    CHECK_AT_MOST(copied, limit);
    for (size_t i = 0; i < count; i++) {
        for (size_t step = 0; step < steps; step++)
            CHECK(buffers[i][step * step_size] == mark(step, i));
        free(buffers[i]);
    }
}

SCENARIO(two_huge_buffers)
{
    grow(2, KIB, 48 * MIB);
}

SCENARIO(many_large_buffers)
{
    grow(16, KIB, 2 * MIB);
}

SCENARIO(small_buffers_byte_by_byte)
{
    grow(2, 1, 40 * KIB);
}

SCENARIO(shrinking_keeps_contents_and_returns_the_rest)
{
    const long slack = 16 * MIB;
    long before = resident_bytes();
    size_t size = 64 * MIB;
    void *block = filled_block(size);
    while (size > 1) {
        size = size * 2 / 3;
        block = realloc(block, size);
        CHECK(block);
        check_filled(block, size, FILLING);
    }
    CHECK_AT_MOST(resident_bytes_after_settling(before + slack) - before, slack);
    free(block);
}
