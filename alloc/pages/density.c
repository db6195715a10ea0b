/* Learns from the kernel whether the program touches the memory that it asks for. */
#include "alloc/pages/density.h"

#include <errno.h>

/* How many times its own size one filled chunk vouches for. */
enum { TRUST_FACTOR = 16 };

/* A huge page under a barely touched chunk, such as a coroutine's stack, would waste most of it.
 * So now and then a chunk gets small pages, and shows whether the program fills what it asks for.
 * Races between threads only blur that guess. */
static char *_Atomic probe_start;
static _Atomic size_t probe_size, trusted_bytes;

/* Sandboxes allow no call that tells what is resident, but a word that is not 0 has been written.
 */
static bool looks_filled(const char *start, size_t size)
{
    for (size_t quarter = 3; quarter >= 2; quarter--) {
        if (pfa_os_compare_word((uintptr_t)start + align_down(size / 4 * quarter - 1, 4 * KIB),
                                0) != EAGAIN)
            return false;
    }
    return true;
}

struct span pfa_span_take_by_density(size_t units, size_t alignment)
{
    size_t size = units * UNIT_SIZE, trusted = LOAD(trusted_bytes), probed = LOAD(probe_size);
    if (trusted < size && probed != 0 && looks_filled(LOAD(probe_start), probed)) {
        trusted += TRUST_FACTOR * probed;
        STORE(probe_size, 0);
    }
    bool is_trusted = trusted >= size;
    STORE(trusted_bytes, is_trusted ? trusted - size : trusted);
    struct span span =
        pfa_span_take(units, alignment, is_trusted ? RUN_HUGE_PAGES : RUN_SMALL_PAGES);
    if (span.start && !is_trusted) {
        STORE(probe_start, span.start);
        STORE(probe_size, size);
    }
    return span;
}
