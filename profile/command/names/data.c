/* Looks addresses up in a module's symbol table. */
#include "profile/command/names/names.h"

#include "profile/command/command.h"
#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/symbols/lookup.h"

void name_data(const struct loaded_module *module, bool is_thread_local,
               struct data_symbol *symbols, size_t count, struct arena *arena)
{
    struct arena scratch = { 0 };
    struct names names = { .arena = arena };
    uint64_t bias = is_thread_local ? 0 : module->bias;
    struct place *places = checked(ARENA_NEW(&scratch, struct place, count));
    struct list list = { 0 };
    for (size_t i = 0; i < count; i++) {
        places[i].offset = symbols[i].address - bias;
        pfa_list_append(&scratch, &list, &places[i]);
    }
    struct module_files files = open_best_files(&module->copy, module->naming, &scratch);
    const struct elf_file *file = pfa_file_with_names(files.loaded, files.debug);
    if (file)
        pfa_elf_name_places(&scratch, file, is_thread_local ? STT_TLS : STT_OBJECT,
                            places_in(&list), &names);
    pfa_close_module_files(files);
    pfa_demangle_symbols(&names);
    for (size_t i = 0; i < count; i++) {
        const struct text_entry *symbol = places[i].outer.symbol;
        symbols[i].name = !symbol ? NULL : symbol->value ? symbol->value : symbol->text;
        symbols[i].start = symbol ? places[i].symbol_start + bias : 0;
    }
    pfa_arena_free(&scratch);
}
