/* Describes modules by the headers in their first page, which cores keep too. */
#include "profile/command/names/data.h"

#include "profile/command/command.h"
#include "profile/command/names/files.h"
#include "profile/inspect/symbols/demangle.h"
#include "profile/inspect/symbols/elf/symbols.h"
#include "profile/record/unwind/module_records.h"

#include <string.h>
#include <unistd.h>

enum { MOST_HEADERS = 64, LARGEST_NOTES = 4096 };

static void read_build_id(struct loaded_module *module, const Elf64_Phdr *header)
{
    _Alignas(uint64_t) char notes[LARGEST_NOTES];
    size_t size = LESSER(header->p_filesz, sizeof notes);
    struct module *record = &module->copy.record;
    if (record->build_id_size == 0 &&
        target_read(module->copy.target, module->bias + header->p_vaddr, notes, size)) {
        struct reader all = { .at = (uintptr_t)notes, .end = (uintptr_t)notes + size };
        module_keep_build_id(record, pfa_find_build_id(all, header->p_align));
    }
}

static bool read_headers(struct loaded_module *module)
{
    struct target *target = module->copy.target;
    Elf64_Ehdr file;
    Elf64_Phdr headers[MOST_HEADERS];
    if (!target_read(target, module->start, &file, sizeof file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_phnum > MOST_HEADERS ||
        !target_read(target, module->start + file.e_phoff, headers, file.e_phnum * sizeof *headers))
        return false;
    for (const Elf64_Phdr *header = headers; header < headers + file.e_phnum; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        if (module->end == 0)
            module->bias = module->start - (header->p_vaddr - header->p_offset);
        uint64_t start = module->bias + header->p_vaddr;
        uint64_t page_start = align_down(start, (size_t)getpagesize());
        if (header->p_flags & PF_W && module->padding_count < MOST_PADDINGS)
            module->paddings[module->padding_count++] =
                (struct address_range){ GREATER(page_start, module->end), start };
        module->end = GREATER(module->end, start + header->p_memsz);
    }
    for (const Elf64_Phdr *header = headers; header < headers + file.e_phnum; header++) {
        if (header->p_type == PT_NOTE)
            read_build_id(module, header);
        if (header->p_type == PT_TLS) {
            module->tls_size = header->p_memsz;
            module->tls_alignment = header->p_align;
        }
    }
    return module->end > module->start;
}

struct list list_loaded_modules(struct target *target, struct arena *arena)
{
    struct list modules = { 0 };
    struct target_mappings mappings = target->mappings(target);
    for (size_t i = 0, covered = 0; i < mappings.count; i++) {
        const struct target_mapping *mapping = mappings.items[i];
        struct loaded_module module = { mapping->path, mapping->start, .copy.target = target };
        /* A small library has its first page mapped once for each segment. */
        if (mapping->file_offset != 0 || mapping->path[0] != '/' || mapping->is_shared ||
            mapping->start < covered || !read_headers(&module))
            continue;
        /* A file that the program mapped to read it has one mapping, and is not loaded. */
        if (i + 1 == mappings.count || strcmp(mappings.items[i + 1]->path, mapping->path) != 0)
            continue;
        covered = module.end;
        module.copy.is_loaded = true;
        struct module *record = &module.copy.record;
        record->path = module.path;
        record->start = module.start;
        record->end = module.end;
        record->recorded_at = target->root.start_date;
        /* This only lets the program's file be tried, which must still prove to be the module's. */
        record->is_main_program = true;
        pfa_list_append(
            arena, &modules,
            memcpy(checked(ARENA_NEW(arena, struct loaded_module, 1)), &module, sizeof module));
    }
    return modules;
}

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
    pfa_demangle_symbols(&names, true);
    for (size_t i = 0; i < count; i++) {
        const struct text_entry *symbol = places[i].outer.symbol;
        symbols[i].name = !symbol ? NULL : symbol->value ? symbol->value : symbol->text;
        symbols[i].start = symbol ? places[i].symbol_start + bias : 0;
    }
    pfa_arena_free(&scratch);
}
