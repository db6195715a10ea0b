/* A standard library allocates through templates, so the frames of a site spell its type:
 * std::__new_allocator<Job>::allocate, or <alloc::boxed::Box<shop::Cart>>::new. */
#include "profile/inspect/symbols/languages.h"

#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/symbols/rust/rust.h"
#include "profile/support/parse.h"

enum { LONGEST_NAME = 4 * KIB };

const char *pfa_end_of_type_argument(const char *text)
{
    for (int depth = 0; *text; text++) {
        bool closes = strchr(")]>", *text) && !(*text == '>' && text[-1] == '-');
        if (depth == 0 && (closes || *text == ','))
            break;
        depth += (strchr("([<", *text) != NULL) - closes;
    }
    return text;
}

static bool is_in_name(char c)
{
    return c == '_' || c == ':' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

/* Past what a name has here that nobody writes. */
static const char *skip_noise(const char *text, bool starts_word)
{
    static const char defaults[] =
        ", std::allocator<|, std::char_traits<|, std::less<|, std::hash<|, std::equal_to<|"
        ", std::default_delete<|, alloc::alloc::Global|, std::hash::random::RandomState|"
        ", (__gnu_cxx::_Lock_p|, std::collections::hash::map::RandomState";
    static const char inner_scopes[] = "__cxx11::|__1::|(anonymous namespace)::";
    static const char rust_modules[] =
        "alloc::vec::|alloc::string::|alloc::boxed::|alloc::rc::|alloc::sync::|"
        "alloc::collections::|core::option::|core::result::|core::cell::|core::pin::|"
        "std::collections::|std::sync::";
    if (starts_with_any(text, defaults))
        return pfa_end_of_type_argument(text + 1);
    if (starts_with(text, " >") || starts_with(text, " *"))
        return text + 1;
    if (!starts_word || !starts_with_any(text, rust_modules))
        return text + pfa_length_of_prefix(text, inner_scopes);
    const char *last_word = text;
    for (; is_in_name(*text); text++)
        last_word = *text == ':' ? text + 1 : last_word;
    return last_word;
}

/* How much of a name leads up to the one object that a node or a counted block has in it; or 0. */
static size_t length_of_wrapper(const char *name)
{
    static const char wrappers[] =
        "std::_Sp_counted_ptr_inplace<|std::_Rb_tree_node<|std::_List_node<|"
        "std::_Fwd_list_node<|std::__detail::_Hash_node<|std::__1::__shared_ptr_emplace<|"
        "std::__1::__list_node<|alloc::rc::RcInner<|alloc::rc::RcBox<|alloc::sync::ArcInner<";
    const char *last_bracket = strrchr(name, '>');
    return last_bracket && !strchr(last_bracket, '*') ? pfa_length_of_prefix(name, wrappers) : 0;
}

const char *pfa_plain_type_name(struct arena *arena, const char *name)
{
    static const char long_string[] = "basic_string<char>";
    const char *end = name + strlen(name);
    size_t wrapper = length_of_wrapper(name);
    if (wrapper != 0)
        end = pfa_end_of_type_argument(name += wrapper);
    char *plain = ARENA_NEW(arena, char, (size_t)(end - name) + 1), *out = plain;
    while (plain && name < end) {
        const char *next = skip_noise(name, out == plain || !is_in_name(out[-1]));
        if (next == name)
            *out++ = *next++;
        name = next;
        char *tail = out - LESSER(strlen(long_string), (size_t)(out - plain));
        if (strncmp(tail, long_string, strlen(long_string)) == 0)
            out = stpncpy(tail, "string", strlen(long_string));
    }
    while (out != plain && out[-1] == ' ')
        *--out = '\0';
    return plain;
}

/* A function that allocates its first template argument. */
struct allocating_function {
    char before[48], after[16]; /* the text that leads up to the argument, and some that follows */
    enum { ANY_FRAME, FIRST_FRAME, ABOVE_BARE_ALLOCATE } place;
    char suffix[sizeof "[]"];
};

/* Rust's RawVec is not here, since the compiler merges its copies for types of one size. GCC calls
 * an inlined allocator just "allocate" if its type is local to a file. */
static const struct allocating_function allocating_functions[] = {
    { "std::__new_allocator<", ">::allocate(", ANY_FRAME, "[]" },
    { "__gnu_cxx::new_allocator<", ">::allocate(", ANY_FRAME, "[]" },
    { "std::__1::allocator<", ">::allocate", ANY_FRAME, "[]" },
    { "make_unique<", "", FIRST_FRAME, "" },
    { "make_shared<", "", ABOVE_BARE_ALLOCATE, "" },
    { "std::vector<", ">::_M_", ABOVE_BARE_ALLOCATE, "[]" },
    { "alloc::boxed::Box<", "new", ANY_FRAME, "" },
    { "alloc::rc::Rc<", "::new", ANY_FRAME, "" },
    { "alloc::sync::Arc<", "::new", ANY_FRAME, "" },
    { "alloc::vec::Vec<", ">::", ANY_FRAME, "[]" },
    { "alloc::collections::vec_deque::VecDeque<", ">::", ANY_FRAME, "[]" },
    { "hashbrown::raw::RawTable<", ">::reserve", ANY_FRAME, "[]" },
};

/* Where the argument starts, or NULL. */
static const char *argument_in(const struct profalloc_stack *stack, size_t index,
                               const struct allocating_function *known)
{
    const struct profalloc_frame *frame = stack->frames[index];
    const char *start = strstr(frame->function, known->before);
    const char *first = stack->frames[0]->function;
    if (!start || !strstr(start, known->after))
        return NULL;
    /* Rust's older mangling has only the letter of the parameter. */
    const char *argument = start + strlen(known->before);
    if (frame->symbol && pfa_is_legacy_rust(frame->symbol) &&
        pfa_end_of_type_argument(argument) == argument + 1)
        return NULL;
    /* Without lines, what a constructor allocates also seems to come from make_unique. */
    bool fits = known->place == FIRST_FRAME ? index == 0 && frame->line != 0
                : known->place == ANY_FRAME
                    ? start == frame->function + (*frame->function == '<')
                    : first && strcmp(first, "allocate") == 0 &&
                          (start == frame->function || starts_with(frame->function, "void std::v"));
    return fits ? argument : NULL;
}

static bool is_of_string(const struct profalloc_stack *stack, const char *class_name)
{
    for (size_t i = 0; i < stack->frame_count && stack->frames[i] != stack->heading; i++) {
        const char *function = stack->frames[i]->function;
        if (function && starts_with(function + (*function == '<'), class_name))
            return true;
    }
    return false;
}

static const char *name_argument(struct arena *arena, const struct profalloc_stack *stack,
                                 const char *start, const char *suffix)
{
    const char *whole =
        pfa_arena_copy_text(arena, start, (size_t)(pfa_end_of_type_argument(start) - start));
    const char *plain = whole && *whole ? pfa_plain_type_name(arena, whole) : NULL;
    if (!plain)
        return NULL;
    if (strcmp(plain, "char") == 0 && is_of_string(stack, "std::__cxx11::basic_string<"))
        return "std::string";
    if (strcmp(plain, "u8") == 0 && is_of_string(stack, "alloc::string::String"))
        return "String";
    return JOINED(arena, plain, length_of_wrapper(whole) != 0 ? "" : suffix);
}

const char *pfa_type_of_stack(struct arena *arena, const struct profalloc_stack *stack)
{
    for (size_t i = 0; i < stack->frame_count && stack->frames[i] != stack->heading; i++) {
        const char *function = stack->frames[i]->function;
        if (!function || strlen(function) > LONGEST_NAME)
            continue;
        /* An object that is being built allocates something other than itself. */
        if (starts_with(function, "construct<") || starts_with(function, "_Construct<"))
            break;
        if (i == 0 && starts_with(function + (starts_with(function, "void ") ? strlen("void ") : 0),
                                  "std::__cxx11::basic_string<char,"))
            return "std::string";
        for (size_t j = 0; j < COUNT_OF(allocating_functions); j++) {
            const char *start = argument_in(stack, i, &allocating_functions[j]);
            if (start)
                return name_argument(arena, stack, start, allocating_functions[j].suffix);
        }
    }
    return NULL;
}
