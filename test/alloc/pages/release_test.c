/* Patches on libc's functions for giving up pages may allocate and free. */
#include "alloc/heap/invariants.h"
#include "alloc/pages/release.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 3000, KEPT_BY_PATCH = 64 };

static uint64_t seed = 1;
static size_t calls;

static size_t any_size(void)
{
    return 1 + next_random(&seed) % ((size_t)16 << next_random(&seed) % 16);
}

static long patched(long number, const long arguments[6])
{
    static void *kept[KEPT_BY_PATCH];
    assert_int_equal(pfa_locks_held, 0);
    assert_in_range(pfa_release_depth, 1, 2);
    calls++;
    for (int i = 0; i < 20; i++) {
        void **slot = &kept[next_random(&seed) % KEPT_BY_PATCH], *old = *slot;
        *slot = malloc(any_size());
        free(old);
    }
    errno = EINTR;
    return enter_kernel(number, arguments);
}

static int patched_madvise(void *start, size_t size, int advice)
{
    return (int)patched(SYS_madvise, (const long[6]){ (long)start, (long)size, advice });
}

static int patched_munmap(void *start, size_t size)
{
    return (int)patched(SYS_munmap, (const long[6]){ (long)start, (long)size });
}

static void no_lock_is_held_and_no_tlab_is_half_changed(void **state)
{
    static char *blocks[BLOCKS];
    assert_non_null(pfa_page_calls.munmap);
    pfa_page_calls.madvise = patched_madvise;
    pfa_page_calls.munmap = patched_munmap;
    for (int round = 0; round < 6; round++) {
        profalloc_set_sample_rate(round % 2 ? 1 : 64 * KIB);
        for (size_t i = 0; i < BLOCKS; i++)
            blocks[i] = memset(malloc(16 + any_size()), (int)(i % 100), 16);
        free(malloc(100 * MIB));
        for (size_t i = 0, at = 0; i < BLOCKS; i++, at = (at + 7) % BLOCKS) {
            assert_int_equal(blocks[at][0] + blocks[at][15], 2 * (at % 100));
            errno = 0;
            free(blocks[at]);
            assert_int_equal(errno, 0);
            if (i == BLOCKS / 4 * 3)
                malloc_trim(0);
        }
        assert_null(pfa_check_heap(pfa_heap));
        assert_null(pfa_check_segments());
    }
    assert_true(calls > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_lock_is_held_and_no_tlab_is_half_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
