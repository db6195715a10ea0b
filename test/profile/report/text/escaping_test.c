/* Names stay text, and long ones fit a table. */
#include "profile/report/text/escaping.h"
#include "test/profile/report/text/fixture.h"

static const char *escaped(const char *name)
{
    pfa_write_name(capture(), name);
    return captured();
}

static const char *shortened(const char *function)
{
    pfa_write_short_function(capture(), function);
    return captured();
}

static void utf8_stays_readable(void **state)
{
    assert_string_equal(escaped("größe 名前 🙂 %s"), "größe 名前 🙂 %s");
}

static void what_could_forge_a_line_or_drive_a_terminal_is_escaped(void **state)
{
    assert_string_equal(escaped("a\nb\r\t\033[2J\177"), "a\\x0ab\\x0d\\x09\\x1b[2J\\x7f");
    assert_string_equal(escaped("\xc2\x85\xc2\x9b"), "\\xc2\\x85\\xc2\\x9b");
    assert_string_equal(escaped("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");
    assert_string_equal(escaped(formatted("\xe2\x80%c", 0xae)), "\\xe2\\x80\\xae");
}

static void bytes_that_are_not_utf8_are_escaped(void **state)
{
    assert_string_equal(escaped("\xff\xc0\x8a"), "\\xff\\xc0\\x8a");
    assert_string_equal(escaped("cut \xe5\x90"), "cut \\xe5\\x90");
}

static void a_cut_name_keeps_both_ends_and_whole_characters(void **state)
{
    pfa_write_cut_name(capture(), "éééééééééz", 13);
    assert_string_equal(captured(), "é...éééz");
}

static void a_long_function_loses_its_arguments_first(void **state)
{
    const char *text = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    assert_string_equal(shortened("Cache<int>::add(int)"), "Cache<int>::add(int)");
    assert_string_equal(shortened(formatted("Cache<%s >::add(%s const&) const", text, text)),
                        "Cache<...>::add(...) const");
    assert_string_equal(shortened(formatted("(anonymous namespace)::Log::operator<<(%s)", text)),
                        "(anonymous namespace)::Log::operator<<(...)");
    assert_string_equal(shortened(formatted("Box<%s >::operator->()", text)),
                        "Box<...>::operator->()");
}

static void then_it_loses_its_outer_scopes(void **state)
{
    assert_string_equal(shortened("company::product::ContinuationIndenter::handleEndOfLine(int)"),
                        "...::product::ContinuationIndenter::handleEndOfLine(...)");
}

static void a_shortened_name_keeps_its_function(void **state)
{
    static const char *const names[] = {
        "company::product::Server::handle_each_request(int)::{lambda(int)#1}::operator()(int) "
        "const",
        "company::Server::handle_each_request()::{lambda()#1}::operator()() "
        "const::{lambda()#2}::_FUN()",
        "std::enable_if<(N)<(2), void>::type "
        "company::product::servers::Server::handle_each_request<1>(int)",
        "company::product::Result<int> (anonymous "
        "namespace)::servers::Server::handle_each_request<int>(int)",
        "decltype ({parm#1}->size()) "
        "company::product::servers::http::handle_each_request<int>(int)",
        "company::product::Server::handle_each_request::{{closure}}::{{closure}}::{{closure}}::{{"
        "closure}}",
        "<company::product::Server as "
        "core::future::Future>::handle_each_request::{closure#0}::{closure#1}",
        "company::product::handle_each_request(int)::SomeLocalVisitorClass::visit_the_next_node("
        "int)",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_contains(shortened(names[i]), "handle_each_request");
        assert_in_range(strlen(shortened(names[i])), 1, FUNCTION_WIDTH);
    }
}

static void any_function_fits_a_table(void **state)
{
    assert_in_range(strlen(shortened(formatted("%05000d", 1))), 40, 56);
    assert_in_range(strlen(shortened(formatted("f<%05000d", 1))), 40, 56);
    assert_in_range(strlen(shortened(formatted("f>%0100d<", 1))), 40, 56);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_stays_readable),
        cmocka_unit_test(what_could_forge_a_line_or_drive_a_terminal_is_escaped),
        cmocka_unit_test(bytes_that_are_not_utf8_are_escaped),
        cmocka_unit_test(a_cut_name_keeps_both_ends_and_whole_characters),
        cmocka_unit_test(a_long_function_loses_its_arguments_first),
        cmocka_unit_test(then_it_loses_its_outer_scopes),
        cmocka_unit_test(a_shortened_name_keeps_its_function),
        cmocka_unit_test(any_function_fits_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
