/* Reading a page that was never written maps the kernel's shared page of zeros, which is no RSS. */
#include "alloc/base/sparse.h"

static bool is_zero(const char *start, size_t size)
{
    return start[0] == 0 && start[size - 1] == 0 && memcmp(start, start + 1, size - 1) == 0;
}

/* Takes `size` bytes in pieces that end where the pages of `pattern` do. Returns the length of the
 * first pieces that are all zeros, or else of the first pieces that are not. */
static size_t measure(const char *start, size_t size, const char *pattern, bool wants_zeros)
{
    size_t length = 0;
    while (length < size) {
        size_t piece =
            LESSER(size - length, SMALLEST_PAGE - (uintptr_t)(pattern + length) % SMALLEST_PAGE);
        if (is_zero(start + length, piece) != wants_zeros)
            break;
        length += piece;
    }
    return length;
}

void pfa_clear_sparsely(char *start, size_t size)
{
    for (char *end = start + size; start < end;) {
        size_t written = measure(start, (size_t)(end - start), start, false);
        memset(start, 0, written);
        start += written;
        start += measure(start, (size_t)(end - start), start, true);
    }
}

void pfa_copy_sparsely(char *to, const char *from, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t written = measure(from + done, size - done, to + done, false);
        memcpy(to + done, from + done, written);
        done += written;
        size_t zeros = measure(from + done, size - done, to + done, true);
        pfa_clear_sparsely(to + done, zeros);
        done += zeros;
    }
}
