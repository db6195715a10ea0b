/* Learns from the kernel whether the program touches the memory that it asks for. */
#include "alloc/pages/density.h"

/* How many times its own size one filled chunk vouches for. */
enum { TRUST_FACTOR = 16 };

/* A huge page under a barely touched chunk, such as a coroutine's stack, would waste most of it.
 * So now and then a chunk gets small pages, and shows whether the program fills what it asks for.
 * Races between threads only blur that guess. */
static char *_Atomic probe_start;
static _Atomic size_t probe_size, trusted_bytes;

struct span pfa_span_take_by_density(size_t units, size_t alignment)
{
    size_t size = units * UNIT_SIZE, trusted = LOAD(trusted_bytes), probed = LOAD(probe_size);
    if (trusted < size && probed != 0 &&
        pfa_os_resident_bytes(LOAD(probe_start), probed) >= probed / 2) {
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
