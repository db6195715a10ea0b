/* JSON's strings, numbers and commas. */
#include "test/support/support.h"

#include "profile/report/json_writer.h"

#include <math.h>

static char buffer[256];
static struct writer out;

static struct json *start(void)
{
    static struct json json;
    memset(buffer, 0, sizeof buffer);
    out = (struct writer){ .buffer = buffer, .capacity = sizeof buffer };
    json = (struct json){ .out = &out };
    return &json;
}

static void any_bytes_make_a_valid_string_that_cannot_end_a_script(void **state)
{
    static const char *const cases[][2] = {
        { "a\"b\\c\n\x1b\x7f", "a\\\"b\\\\c\\u000a\\u001b\\u007f" },
        { "</script>&", "\\u003c/script\\u003e\\u0026" },
        { "\xe2\x80\xa8\xe2\x80\xa9", "\\u2028\\u2029" },
        { "\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf", "\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf" },
        { "\xff\x80", "\\\\xff\\\\x80" },
        { "\xe2\x82", "\\\\xe2\\\\x82" },                                  /* cut short */
        { "\xc0\xaf\xe0\x9f\xbf", "\\\\xc0\\\\xaf\\\\xe0\\\\x9f\\\\xbf" }, /* overlong */
        { "\xed\xa0\x80", "\\\\xed\\\\xa0\\\\x80" },                       /* a surrogate */
        { "\xf4\x90\x80\x80", "\\\\xf4\\\\x90\\\\x80\\\\x80" },            /* past U+10FFFF */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pfa_json_string(start(), NULL, cases[i][0]);
        assert_string_equal(buffer, formatted("\"%s\"", cases[i][1]));
    }
}

static void numbers_are_rounded_and_whole_ones_are_exact(void **state)
{
    static const struct {
        double value;
        unsigned decimals;
        const char *text;
    } cases[] = {
        { 0, 3, "0" },
        { -0.0004, 3, "0" },
        { -1.5, 3, "-1.5" },
        { 1.0625, 2, "1.06" },
        { 9.9996, 3, "10" },
        { 2.5, 0, "3" },
        { 1e-9, 9, "0.000000001" },
        { 0x1p53 - 1, 9, "9007199254740991" },
        { 1e20, 0, "10000000000000000000e1" },
        { INFINITY, 0, "null" },
        { NAN, 0, "null" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pfa_json_number(start(), NULL, cases[i].value, cases[i].decimals);
        assert_string_equal(buffer, cases[i].text);
    }
}

static void commas_come_between_values_only(void **state)
{
    struct json *json = start();
    pfa_json_open(json, NULL, '{');
    pfa_json_open(json, "a", '[');
    pfa_json_close(json, ']');
    pfa_json_open(json, "b", '[');
    pfa_json_unsigned(json, NULL, UINT64_MAX);
    json_null(json, NULL);
    pfa_json_close(json, ']');
    pfa_json_address(json, "c", 0xab);
    pfa_json_close(json, '}');
    assert_string_equal(buffer, "{\"a\":[],\"b\":[18446744073709551615,null],\"c\":\"0xab\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_make_a_valid_string_that_cannot_end_a_script),
        cmocka_unit_test(numbers_are_rounded_and_whole_ones_are_exact),
        cmocka_unit_test(commas_come_between_values_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
