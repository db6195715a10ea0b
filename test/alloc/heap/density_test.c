/* Which large chunks get huge pages. It counts the requests, since the system may have none. */
#include "alloc/heap/density.h"
#include "test/support/every_system_call.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static volatile size_t asked_for; /* The compiler thinks that malloc calls nothing here. */
static void *volatile kept;

long pfa_system_call(long number, const long arguments[6])
{
    if (number == SYS_madvise && arguments[2] == MADV_HUGEPAGE)
        asked_for += (size_t)arguments[1];
    return enter_kernel(number, arguments);
}

/* Allocates chunks, writes the start of each, and returns the bytes of huge pages that they got. */
static size_t huge_bytes_of(int count, size_t size, size_t written)
{
    asked_for = 0;
    for (int i = 0; i < count; i++)
        kept = memset(malloc(size), 1, written);
    return asked_for;
}

static void none_go_to_a_program_that_has_filled_nothing(void **state)
{
    assert_int_equal(huge_bytes_of(20, 8 * MIB, 1), 0);
    assert_int_equal(huge_bytes_of(100, 256 * KIB, 1), 0);
}

static void most_of_a_run_of_filled_chunks_gets_them(void **state)
{
    assert_in_range(huge_bytes_of(32, 512 * KIB, 512 * KIB), 12 * MIB, 18 * MIB);
}

static void a_long_chunk_gets_them_only_at_its_start(void **state)
{
    huge_bytes_of(2, 12 * MIB, 12 * MIB);
    assert_in_range(huge_bytes_of(1, 12 * MIB, 12 * MIB), HUGE_PAGE_SIZE, 4 * MIB);
}

static void calloc_gets_none(void **state)
{
    huge_bytes_of(2, 2 * MIB, 2 * MIB);
    asked_for = 0;
    kept = calloc(1, 4 * MIB);
    assert_int_equal(asked_for, 0);
}

static void a_program_that_fills_every_other_chunk_soon_gets_none(void **state)
{
    size_t wasted = 0;
    for (int i = 0; i < 20; i++) {
        huge_bytes_of(1, 2 * MIB, 2 * MIB);
        wasted += huge_bytes_of(1, 2 * MIB, 1);
    }
    assert_in_range(wasted, 0, 4 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_go_to_a_program_that_has_filled_nothing),
        cmocka_unit_test(most_of_a_run_of_filled_chunks_gets_them),
        cmocka_unit_test(a_long_chunk_gets_them_only_at_its_start),
        cmocka_unit_test(calloc_gets_none),
        cmocka_unit_test(a_program_that_fills_every_other_chunk_soon_gets_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
