/* C++'s symbols read as GNU's tools show them, and no symbol can make the demangler run away. */
#include "test/support/support.h"

#include "profile/inspect/symbols/lookup.h"
#include "profile/support/parse.h"

enum { NAME_CAPACITY = 16384 };

static const char *const cases[][2] = {
    { "_ZN4shop5stockE", "shop::stock" },
    { "_ZNKR4shop4Cart5totalEv", "shop::Cart::total() const &" },
    { "_ZN12_GLOBAL__N_14CartD2Ev", "(anonymous namespace)::Cart::~Cart()" },
    { "_ZN4Cart4nameB5cxx11Ev.resume", "Cart::name[abi:cxx11]() [clone .resume]" },
    { "_ZThn16_N4Cart3addEi", "non-virtual thunk to Cart::add(int)" },
    { "_ZlsI4CartEvRKT_", "void operator<< <Cart>(Cart const&)" },
    { "_ZNK4CartcvPT_IiEEv", "Cart::operator int*<int>() const" },
    { "_Z4sortPFPFvcEiERA3_A2_iM4CartKFvvRE",
      "sort(void (*(*)(int))(char), int (&) [3][2], void (Cart::*)() const &)" },
    { "_Z4pickIiEPFviET_", "void (*pick<int>(int))(int)" },
    { "_Z4callIJRicEJEEvDpOT_DpT0_", "void call<int&, char>(int&, char&&)" },
    { "_Z4sizeILi3ELm4ELb1ELin5EL4Kind2EEvv", "void size<3, 4ul, true, -5, (Kind)2>()" },
    { "_ZZ4loadIiEvT_ENKUlOS0_E0_clIcEEDaS1_",
      "auto load<int>(int)::{lambda(auto:1&&)#2}::operator()<char>(char&&) const" },
    { "_ZZN4Cart3addEvE5cache_0", "Cart::add()::cache" },
    { "_Z3sumIJidEEDTfrplfp_EDpT_", "decltype (({parm#1}+...)) sum<int, double>(int, double)" },
    { "_Z4keepIiEN2onIXsr5is_okIT_E5valueEE4typeES2_",
      "on<is_ok<int>::value>::type keep<int>(int)" },
    { "_Z4keepIiEN2onIXsr5is_okIT_EE5valueEE4typeES1_",
      "on<is_ok<int>::value>::type keep<int>(int)" },
    { "_Z4keepITk5SmalliQ4FitsIT_EEvT_", "void keep<int>(int)" },
    { "_Z4callPKDoFvvE", "call(void (*)() const noexcept)" },
    { "_Z4callILb1EEvPDOT_EFvvE", "void call<true>(void (*)() noexcept(true))" },
    { "_Z1fS_", NULL },      /* nothing has been remembered */
    { "_Z1fIT_EvT_", NULL }, /* the argument is itself */
    { "_Z9short", NULL },
    { "main", NULL },
};

/* Empty if it is refused. */
static const char *demangled(const char *symbol, size_t capacity)
{
    char *name = test_malloc(capacity);
    const char *copy = pfa_demangle_cxx(symbol, name, capacity) ? formatted("%s", name) : "";
    test_free(name);
    return copy;
}

static void each_part_of_the_grammar_is_read(void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(demangled(cases[i][0], NAME_CAPACITY), cases[i][1] ? cases[i][1] : "");
}

static void a_name_is_whole_or_refused_at_any_capacity(void **state)
{
    for (size_t i = 0; cases[i][1]; i++) {
        for (size_t capacity = 1; capacity < 2 * strlen(cases[i][1]); capacity++) {
            const char *name = demangled(cases[i][0], capacity);
            assert_string_equal(name, *name ? cases[i][1] : "");
        }
    }
}

static void the_standard_librarys_symbols_read_as_in_cxxfilt(void **state)
{
    RUN_OK(.shell = "nm -Dj --defined-only $($CXX -print-file-name=libstdc++.so) | "
                    "grep -oP '^_Z\\w+' >$SCRATCH/symbols; "
                    "c++filt --no-verbose <$SCRATCH/symbols >$SCRATCH/names");
    char *symbols = (char *)read_file(scratch_path("symbols"), NULL);
    char *names = (char *)read_file(scratch_path("names"), NULL);
    size_t count = 0;
    for (const char *symbol; (symbol = take_line(&symbols)); count++) {
        const char *name = take_line(&names);
        if (strcmp(name, symbol) != 0)
            assert_string_equal(demangled(symbol, NAME_CAPACITY), name);
    }
    assert_true(count > 1000);
}

static const char *with_repeats(const char *start, const char *piece, size_t count, const char *end)
{
    char *pieces = test_calloc(count + 1, strlen(piece));
    for (size_t i = 0; i < count; i++)
        memcpy(pieces + i * strlen(piece), piece, strlen(piece) + 1);
    const char *symbol = formatted("%s%s%s", start, pieces, end);
    test_free(pieces);
    return symbol;
}

static void what_is_too_deep_too_long_or_explosive_is_refused(void **state)
{
    const char *doubling = "_Z1f1AIiiE";
    for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
        doubling = formatted("%sS_IS%c_S%c_E", doubling, *last, *last);
    const char *const symbols[] = {
        with_repeats("_Z1f", "P", 100000, "i"),        with_repeats("_Z", "Z1fvE", 100000, "1x"),
        with_repeats("_Z1fIX", "ng", 100000, "T_EEv"), with_repeats("_Z1f", "i", 100000, ""),
        with_repeats("_ZN", "1a", 100000, "E"),        doubling,
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        assert_string_equal(demangled(symbols[i], 1 << 20), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_of_the_grammar_is_read),
        cmocka_unit_test(a_name_is_whole_or_refused_at_any_capacity),
        cmocka_unit_test(the_standard_librarys_symbols_read_as_in_cxxfilt),
        cmocka_unit_test(what_is_too_deep_too_long_or_explosive_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
