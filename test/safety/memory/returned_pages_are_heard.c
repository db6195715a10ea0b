/* UCX keeps a cache of pinned buffers by address, and patches libc to hear when their pages go. */
#include "test/safety/support.h"

#include <dlfcn.h>

enum { BLOCKS = 24, UNMAPPED_EVENT = 1 << 17 };

struct unmapped {
    char *start;
    size_t size;
};

static char *middles[BLOCKS];
static bool is_heard[BLOCKS];

static void hear(int kind, const struct unmapped *range, void *unused)
{
    for (size_t i = 0; i < BLOCKS; i++)
        is_heard[i] |= (uintptr_t)middles[i] - (uintptr_t)range->start < range->size;
    free(must_malloc(100));
}

static void check_blocks_of(size_t size, bool are_moved)
{
    char *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = must_malloc(size);
        middles[i] = (char *)align_down((uintptr_t)blocks[i] + size / 2, page_size());
        *middles[i] = 1;
    }
    memset(is_heard, 0, sizeof is_heard);
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = are_moved ? realloc(blocks[i], 3 * size) : blocks[i];
    for (size_t i = 0; i < BLOCKS && !are_moved; i++)
        free(blocks[i]);
    malloc_trim(0);
    size_t gone = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        unsigned char state = 0;
        bool is_gone = mincore(middles[i], page_size(), &state) != 0 || !(state & 1);
        CHECK(is_heard[i] || !is_gone);
        gone += is_gone;
    }
    CHECK(gone != 0);
}

SCENARIO(by_ucx)
{
    void *library = is_emulated() ? NULL : dlopen("libucs.so.0", RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        skip("there is no UCX for this processor or this glibc");
    int (*set_handler)(int, int, __typeof__(hear) *, void *) =
        (__typeof__(set_handler))dlsym(library, "ucm_set_event_handler");
    CHECK(set_handler(UNMAPPED_EVENT, 0, hear, NULL) == 0);
    check_blocks_of(32 * KIB, false);
    check_blocks_of(4 * MIB, false);
    check_blocks_of(100 * MIB, false);
    check_blocks_of(100 * MIB, true);
}
