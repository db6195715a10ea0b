/* What gzip has packed comes back whole, whichever kinds of block it chose. */
#include "profile/report/command_parts.h"
#include "test/support/support.h"

#include <string.h>

static void check_round_trip(const char *command)
{
    RUN_OK(.shell = formatted("%s >$SCRATCH/plain && gzip -9n <$SCRATCH/plain >$SCRATCH/packed",
                              command));
    size_t size, packed_size;
    const char *plain = read_file(scratch_path("plain"), &size);
    const char *packed = read_file(scratch_path("packed"), &packed_size);
    struct arena arena = { 0 };
    assert_memory_equal(pfa_inflate(&arena, packed, packed + packed_size), plain, size + 1);
    pfa_arena_free(&arena);
}

static void a_short_text_has_the_fixed_codes(void **state)
{
    check_round_trip("printf ''");
    check_round_trip("printf 'heap, heap, \\377\\220 and heap'");
}

static void the_page_has_codes_of_its_own(void **state)
{
    check_round_trip("cat $BUILD/page/page.html");
}

static void a_run_of_one_byte_is_copied_from_itself(void **state)
{
    check_round_trip("head -c 100000 /dev/zero");
}

static void what_is_packed_already_is_stored(void **state)
{
    check_round_trip("cat $BUILD/page/command.js $BUILD/page/page.html.gz");
    check_round_trip("cat $BUILD/page/page.html.gz");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_text_has_the_fixed_codes),
        cmocka_unit_test(the_page_has_codes_of_its_own),
        cmocka_unit_test(a_run_of_one_byte_is_copied_from_itself),
        cmocka_unit_test(what_is_packed_already_is_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
