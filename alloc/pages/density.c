/* Learns whether the program touches the memory that it asks for. A huge page under a barely
 * touched chunk, such as a coroutine's stack, would waste most of it. So now and then a chunk gets
 * small pages, and is looked at later. Races between threads only blur that guess. */
#include "alloc/pages/density.h"

#include <errno.h>

enum {
    /* How many times its own span one filled chunk vouches for. */
    TRUST_FACTOR = 16,
    /* After chunks that were not filled, up to this many go by without a look. */
    LONGEST_WAIT = 16,
};

static struct {
    _Atomic uintptr_t middle; /* of the chunk to look at, or 0; negated, lest a scan follow it */
    _Atomic size_t span_size;
    _Atomic unsigned magnitude, wait, last_wait;
} probe;

/* By the highest bit of the size of the chunk that was filled. It vouches for no smaller ones: one
 * big table says nothing about a thousand buffers. */
static _Atomic size_t trusted_bytes[WORD_BITS];

/* Sandboxes allow no call that tells what is resident, but a word that is not 0 has been written.
 */
static bool looks_written(uintptr_t address)
{
    for (size_t offset = 0; offset < CACHE_LINE; offset += 2 * sizeof(uint32_t)) {
        if (pfa_os_compare_word(address + offset, 0) == EAGAIN)
            return true;
    }
    return false;
}

static void look_at_probe(void)
{
    uintptr_t middle = 0 - atomic_exchange(&probe.middle, 0);
    if (middle == 0)
        return;
    bool is_filled = looks_written(middle);
    if (is_filled)
        trusted_bytes[probe.magnitude] += TRUST_FACTOR * probe.span_size;
    probe.wait = probe.last_wait = is_filled ? 0 : LESSER(2 * probe.last_wait + 1, LONGEST_WAIT);
}

static bool spend_trust(unsigned magnitude, size_t size)
{
    for (unsigned i = magnitude + 1; i-- > highest_bit(SMALLEST_PAGE);) {
        size_t trusted = LOAD(trusted_bytes[i]);
        if (trusted >= size) {
            STORE(trusted_bytes[i], trusted - size);
            return true;
        }
    }
    return false;
}

struct span pfa_span_take_by_density(size_t units, size_t alignment, size_t chunk_size,
                                     size_t offset)
{
    if (!pfa_allows_huge_pages)
        return pfa_span_take(units, alignment, RUN_SMALL_PAGES);
    size_t size = units * UNIT_SIZE;
    unsigned magnitude = highest_bit(chunk_size), wait;
    look_at_probe();
    if (spend_trust(magnitude, size))
        return pfa_span_take(units, alignment, RUN_HUGE_PAGES);
    struct span span = pfa_span_take(units, alignment, RUN_SMALL_PAGES);
    if ((wait = probe.wait) != 0) {
        probe.wait = wait - 1;
    } else if (span.start) {
        probe.magnitude = magnitude;
        probe.span_size = size;
        probe.middle =
            0 - ((uintptr_t)span.start + offset + align_down(chunk_size / 2, SMALLEST_PAGE));
    }
    return span;
}
