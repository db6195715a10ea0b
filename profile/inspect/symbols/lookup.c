/* Takes names from a symbol table, and lines from a tool. */
#include "profile/inspect/symbols/lookup.h"

#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/symbols/rust/rust.h"

#include <limits.h>
#include <unistd.h>

struct lookup pfa_start_lookup(struct arena *arena, struct arena *scratch,
                               enum symbol_detail detail)
{
    struct lookup lookup = { detail, .names.arena = arena, .working_directory = "" };
    if (detail == SYMBOL_LINES) {
        lookup.tools = pfa_find_line_tools(scratch);
        char *directory = ARENA_NEW(scratch, char, PATH_MAX);
        if (directory && getcwd(directory, PATH_MAX))
            lookup.working_directory = directory;
    }
    return lookup;
}

void pfa_look_up_places(struct lookup *lookup, const char *module_path, const struct elf_file *file,
                        const struct elf_file *debug, struct places places)
{
    struct arena scratch = { 0 };
    const struct elf_file *with_names = pfa_file_with_names(file, debug);
    const struct elf_file *with_lines = debug && debug->has_lines ? debug : file;
    if (with_names)
        pfa_elf_name_places(&scratch, with_names, STT_FUNC, places, &lookup->names);
    /* Every stack ends in libc, whose lines would double the time of a small report. */
    if (with_lines && with_lines->has_lines && !pfa_is_standard_module(module_path)) {
        pfa_find_lines(&scratch, &lookup->tools, module_path, with_lines, places, &lookup->names);
        pfa_add_rust_types(&scratch, lookup->tools.paths[0], with_lines, places, &lookup->names);
    }
    pfa_arena_free(&scratch);
}

void pfa_describe_frame(const struct lookup *lookup, struct profalloc_frame *frame,
                        const struct source_frame *source)
{
    if (source->symbol) {
        frame->symbol = source->symbol->text;
        frame->function = source->symbol->value ? source->symbol->value : frame->symbol;
    }
    if (source->file && source->file->value) {
        frame->full_path = source->file->value;
        frame->file = pfa_path_within(frame->full_path, lookup->working_directory);
        frame->line = source->line;
    }
}
