/* Rust's symbols: how they read, and whose they are. */
#include "test/support/support.h"

#include "profile/inspect/symbols/rust/rust.h"

#include <string.h>

#define HASH "17h0123456789abcdefE"

enum { NAME_CAPACITY = 512 };

static const struct {
    const char *symbol, *name;
    bool is_standard;
} cases[] = {
    { "_ZN5alloc7raw_vec11finish_grow" HASH, "alloc::raw_vec::finish_grow", true },
    { "_ZN9hashbrown3raw21RawTable$LT$T$C$A$GT$4grow" HASH, "hashbrown::raw::RawTable<T,A>::grow",
      true },
    { "_ZN4shop4main28_$u7b$$u7b$closure$u7d$$u7d$" HASH ".llvm.1", "shop::main::{{closure}}",
      false },
    { "_ZN9allocator3get" HASH, "allocator::get", false },
    { "_ZN39_$LT$T$u20$as$u20$core..clone..Same$GT$1f" HASH, "<T as core::clone::Same>::f", true },
    { "_ZN49_$LT$alloc..vec..Vec$u20$as$u20$shop..Restock$GT$1f" HASH,
      "<alloc::vec::Vec as shop::Restock>::f", false },
    { "_ZN50_$LT$$RF$shop..Item$u20$as$u20$core..fmt..Show$GT$1f" HASH,
      "<&shop::Item as core::fmt::Show>::f", false },
    { "_ZN4core4loadEm", NULL, false }, /* C++ */
    { "_RNvCs1a_4shop4main", "shop::main", false },
    { "_RNCNvCs1a_4shop4mains_0", "shop::main::{closure#1}", false },
    { "_RINvNtCs2_5alloc3vec4growNtCs1_4shop4ItemTjbERShKj10_E",
      "alloc::vec::grow::<shop::Item, (usize, bool), &[u8], 16>", true },
    { "_RNvMCs1_4shopNtB2_5Index4fill", "<shop::Index>::fill", false },
    { "_RNvXCs2_5allocNtCs1_4shop4ItemNtB2_8ToString2to", "<shop::Item as alloc::ToString>::to",
      true },
    { "_RNvXCs1_4shopNtCs2_5alloc3VecNtB2_7Restock1f", "<alloc::Vec as shop::Restock>::f", false },
    { "_RNvYNtCs1_4shop4ItemNtCs3_4core8Iterator7collect",
      "<shop::Item as core::Iterator>::collect", true },
    { "_RNvYFhEjNtCs1_4shop5Count3all", "<fn(u8) -> usize as shop::Count>::all", false },
    { "_RINvC4shop3runDINtC4core2FnTEEp6OutputuEL_E", "shop::run::<dyn core::Fn<(), Output = ()>>",
      false },
    { "_RNvCs1_4shopu9gre_6ka8i", "shop::größe", false },
    { "_RNvCs1_4shopu7xgs52w", NULL, false }, /* cut short */
    { "_RNvCs1_4shopu10wgv71a119e", "shop::日本語", false },
    { "_RINvCs1_4shop3cutKc2c_Ko10000000000000000_E", "shop::cut::<',', 0x10000000000000000>",
      false },
    { "_RNvB_1a", NULL, false }, /* refers to itself */
};

static const char *demangled(const char *symbol, size_t capacity)
{
    char *name = test_malloc(capacity);
    bool is_read = pfa_demangle_legacy_rust(symbol, name, capacity) ||
                   pfa_demangle_rust_v0(symbol, name, capacity);
    const char *copy = is_read ? formatted("%s", name) : NULL;
    test_free(name);
    return copy;
}

static void both_manglings_are_read_and_their_crate_is_found(void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *name = demangled(cases[i].symbol, NAME_CAPACITY);
        assert_string_equal(name ? name : "", cases[i].name ? cases[i].name : "");
        assert_int_equal(pfa_is_standard_rust(cases[i].symbol, name, NULL), cases[i].is_standard);
    }
    assert_true(pfa_is_standard_rust("push<u8>", NULL, "/rustc/ab12/library/alloc/src/vec/mod.rs"));
    assert_false(pfa_is_standard_rust("push<u8>", NULL, "/app/library/alloc/src/lib.rs"));
}

static void a_name_is_whole_or_refused_at_any_capacity(void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t capacity = 1; capacity < 2 * strlen(cases[i].symbol); capacity++) {
            const char *name = demangled(cases[i].symbol, capacity);
            if (name)
                assert_string_equal(name, cases[i].name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_manglings_are_read_and_their_crate_is_found),
        cmocka_unit_test(a_name_is_whole_or_refused_at_any_capacity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
