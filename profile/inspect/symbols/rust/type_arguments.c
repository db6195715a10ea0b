/* Rust's legacy mangling, which is the default, says Box<T>::new whatever T is. The debug
 * information calls that function new<shop::Cart>, and llvm-symbolizer can be asked for that name.
 * Each instance has a symbol of its own, so the type goes into the symbol's readable name. */

#include "profile/inspect/symbols/languages.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/symbols/rust/rust.h"
#include "profile/support/parse.h"

enum { LONGEST_FUNCTION = 256 };

static const struct text_entry *symbol_at(const struct place *place, size_t level)
{
    return level < place->inlined_count ? place->inlined[level].symbol : place->outer.symbol;
}

/* Only the functions that tell what a site allocates are worth a second question. */
static bool lacks_type(const struct text_entry *symbol)
{
    static const char containers[] =
        "_ZN5alloc5boxed12Box$LT$T|_ZN5alloc3vec12Vec$LT$T|_ZN5alloc3vec16Vec$LT$T|"
        "_ZN5alloc2rc11Rc$LT$T|_ZN5alloc4sync12Arc$LT$T|"
        "_ZN5alloc11collections9vec_deque21VecDeque$LT$T|_ZN9hashbrown3raw21RawTable$LT$T";
    return symbol && !symbol->value && starts_with_any(symbol->text, containers);
}

static void write_addresses(struct writer *input, const void *context)
{
    const struct list *places = context;
    for (size_t i = 0; i < places->count; i++) {
        write_text(input, "0x");
        pfa_write_hex(input, ((const struct place *)places->items[i])->offset, 1);
        write_char(input, '\n');
    }
}

static void put_type_in(struct arena *arena, struct text_entry *symbol, char *short_name)
{
    char function[LONGEST_FUNCTION];
    char *type = strchr(short_name, '<');
    char *letter = type && pfa_demangle_legacy_rust(symbol->text, function, sizeof function)
                       ? strstr(function, "<T")
                       : NULL;
    if (!letter)
        return;
    *(char *)pfa_end_of_type_argument(type + 1) = *letter = '\0';
    symbol->value = JOINED(arena, function, type, letter + strlen("<T"));
}

void pfa_add_rust_types(struct arena *scratch, const char *tool, const struct elf_file *file,
                        struct places places, struct names *names)
{
    struct list asked = { 0 };
    for (size_t i = 0; i < places.count; i++) {
        bool is_wanted = false;
        for (size_t level = 0; level <= places.items[i]->inlined_count; level++)
            is_wanted |= lacks_type(symbol_at(places.items[i], level));
        if (is_wanted)
            pfa_list_append(scratch, &asked, places.items[i]);
    }
    if (asked.count == 0 || !tool || !strstr(base_name(tool), "llvm-symbolizer"))
        return;
    const char *arguments[] = { tool, "--functions=short", "-i", "-e", PROCESS_FILE_PATH, NULL };
    struct tool_run run = { arguments, .write_input = write_addresses, .context = &asked };
    char *answers;
    pfa_hand_over(&run, file, false);
    pfa_run_tool(scratch, &run, &answers);
    pfa_take_back(&run, file);
    /* A name and a place for each function, innermost first, and then an empty line. */
    for (size_t i = 0; answers && i < asked.count; i++) {
        const struct place *place = asked.items[i];
        char *name;
        for (size_t level = 0; (name = take_line(&answers)) && *name && take_line(&answers);
             level++) {
            if (level <= place->inlined_count && lacks_type(symbol_at(place, level)))
                put_type_in(names->arena, (struct text_entry *)symbol_at(place, level), name);
        }
    }
}
