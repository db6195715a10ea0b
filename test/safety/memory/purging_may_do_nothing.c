/* Some emulators answer madvise with success and leave the pages as they are. */
#include "test/safety/support.h"
#include "test/support/every_system_call.h"

static bool only_pretends;

long pfa_system_call(long number, const long arguments[6])
{
    return only_pretends && number == SYS_madvise ? 0 : enter_kernel(number, arguments);
}

SCENARIO(calloc_still_gives_zeros)
{
    void *pins = NULL;
    churn();
    malloc_trim(0);
    only_pretends = true;
    for (size_t size = 100 * KIB; size <= 20 * MIB; size *= 3) {
        void *dirty = filled_block(size);
        /* A neighbour keeps the segment from being unmapped. */
        chain_add(&pins, filled_block(100 * KIB));
        free(dirty);
        malloc_trim(0);
        void *cleared = calloc(1, size);
        CHECK(cleared);
        check_filled(cleared, size, 0);
        free(cleared);
    }
    chain_free(&pins);
}
