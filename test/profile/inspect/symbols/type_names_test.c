/* The types that the standard libraries' frames spell, and their plain names. */
#include "test/support/support.h"

#include "profile/inspect/symbols/languages.h"

enum { MOST_FRAMES = 8 };

static struct arena arena;

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define ALLOCATE(type) "std::__new_allocator<" type ">::allocate(unsigned long, void const*)"
#define TYPE(line, ...) type_of(line, (const char *[]){ __VA_ARGS__, "main", NULL })

/* The last function is the user's. */
static const char *type_of(uint32_t line, const char *const *functions)
{
    struct profalloc_frame frames[MOST_FRAMES];
    const struct profalloc_frame *pointers[MOST_FRAMES];
    struct profalloc_stack stack = { .frames = pointers };
    for (size_t i = 0; functions[i]; stack.frame_count = ++i) {
        frames[i] = (struct profalloc_frame){ .function = functions[i], .line = line };
        stack.heading = pointers[i] = &frames[i];
    }
    const char *name = pfa_type_of_stack(&arena, &stack);
    return name ? name : "unknown";
}

static void an_allocator_names_its_elements_or_what_is_in_its_node(void **state)
{
    assert_string_equal(TYPE(1, ALLOCATE("A")), "A[]");
    assert_string_equal(TYPE(1, ALLOCATE("std::_List_node<Job> ")), "Job");
    assert_string_equal(TYPE(1, ALLOCATE("std::_List_node<Job>*")), "std::_List_node<Job>*[]");
    assert_string_equal(
        TYPE(1, ALLOCATE("std::_Rb_tree_node<std::pair<int const, " STRING " > > ")),
        "std::pair<int const, std::string>");
    assert_string_equal(TYPE(1, ALLOCATE("char"), STRING "::_M_create()"), "std::string");
    assert_string_equal(TYPE(1, "allocate", "make_shared<(anonymous namespace)::Conn, int>"),
                        "Conn");
}

static void rusts_boxes_and_vectors_name_theirs(void **state)
{
    assert_string_equal(
        TYPE(1, "alloc::alloc::alloc", "<alloc::boxed::Box<alloc::rc::RcInner<shop::Cart>>>::new"),
        "shop::Cart");
    assert_string_equal(TYPE(1, "<alloc::raw_vec::RawVec<shop::Twin>>::grow_one",
                             "alloc::vec::Vec<alloc::string::String,A>::push"),
                        "String[]");
}

static void what_a_constructor_may_have_allocated_has_no_type(void **state)
{
    assert_string_equal(TYPE(1, "std::unique_ptr<A> std::make_unique<Server>()"), "Server");
    assert_string_equal(TYPE(0, "std::unique_ptr<A> std::make_unique<Server>()"), "unknown");
    assert_string_equal(TYPE(1, "std::thread::thread()", "make_unique<Server>"), "unknown");
    assert_string_equal(TYPE(1, "allocate", "_Construct<Rows>", "make_shared<Rows>"), "unknown");
}

static void plain_names_keep_what_the_user_wrote(void **state)
{
    static const char *const cases[][2] = {
        { "std::map<int, Job *, std::less<int>, std::allocator<std::pair<int const, Job *> > >",
          "std::map<int, Job*>" },
        { "std::set<int, ByAge>", "std::set<int, ByAge>" },
        { "alloc::vec::Vec<my::core::Job, alloc::alloc::Global>", "Vec<my::core::Job>" },
        { "alloc::boxed::Box<fn(u8) -> u8>", "Box<fn(u8) -> u8>" },
        { "core::Engine", "core::Engine" },
        { "std::vector<", "std::vector<" },
        { ">>, std::less<", ">>" },
        { "", "" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(pfa_plain_type_name(&arena, cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allocator_names_its_elements_or_what_is_in_its_node),
        cmocka_unit_test(rusts_boxes_and_vectors_name_theirs),
        cmocka_unit_test(what_a_constructor_may_have_allocated_has_no_type),
        cmocka_unit_test(plain_names_keep_what_the_user_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
