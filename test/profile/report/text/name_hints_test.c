/* What a report says of a first row that has no name or no line. */
#include "profile/report/text/stack.h"
#include "test/profile/report/text/fixture.h"

static const char *hint_for(const char *path, const char *symbol, uint32_t line)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_site(fake, "load", 1000, 1);
    fake->module.path = path ? path : "/srv/jit";
    site->frame.module = path ? &fake->module : NULL;
    site->frame.function = site->frame.symbol = symbol;
    site->frame.line = line;
    site->frame.file = site->frame.full_path = line != 0 ? "shop.c" : NULL;
    pfa_write_name_hints(capture(), &fake->snapshot, &site->stack);
    return captured();
}

static void each_cause_has_its_own_advice(void **state)
{
    assert_contains(hint_for("/usr/lib/libz.so.1", NULL, 0), "libz.so.1, install its -dbgsym");
    assert_contains(hint_for("/srv/shop", "_ZN4shop4load17h0123456789abcdefE", 0),
                    "shop, set debug = \"line-tables-only\"");
    assert_contains(hint_for("/srv/shop", "load", 0), "shop, build it with -g");
    assert_contains(hint_for(NULL, NULL, 0), "/tmp/perf-PID.map");
}

static void a_row_that_lacks_nothing_gets_none(void **state)
{
    assert_string_equal(hint_for("/srv/shop", "load", 12), "");
    assert_string_equal(hint_for("/usr/lib/libc.so.6", "strdup", 0), "");
    assert_string_equal(hint_for(NULL, "py::load:/srv/shop.py", 0), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_has_its_own_advice),
        cmocka_unit_test(a_row_that_lacks_nothing_gets_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
