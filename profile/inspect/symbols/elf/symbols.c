/* Streams a symbol table past the sorted places. The table is neither sorted nor held whole, and
 * only the names that are wanted are read. */
#include "profile/inspect/symbols/elf/file.h"

#include <string.h>

#define SYMBOLS_PER_READ ((size_t)2048)
/* Names mostly come in the order of their symbols, so one read serves many. */
#define USUAL_NAME_READ (4 * KIB)
#define LONGEST_NAME (64 * KIB)

struct table_reader {
    const struct elf_file *file;
    const Elf64_Shdr *table, *strings;
    size_t next_symbol;
    size_t window_start, window_size; /* the part of `strings` that is in `window` */
    Elf64_Sym batch[SYMBOLS_PER_READ];
    char window[LONGEST_NAME];
};

/* The best symbol so far for one place. */
struct claim {
    uint64_t size;
    bool is_local;
};

static struct table_reader *start_reading(struct arena *scratch, const struct elf_file *file,
                                          uint32_t type)
{
    const Elf64_Shdr *table = pfa_elf_section(file, type);
    if (!table || table->sh_link >= file->section_count ||
        !pfa_elf_holds(file, &file->sections[table->sh_link]))
        return NULL;
    struct table_reader *reader = ARENA_NEW(scratch, struct table_reader, 1);
    if (reader) {
        reader->file = file;
        reader->table = table;
        reader->strings = &file->sections[table->sh_link];
    }
    return reader;
}

static const Elf64_Sym *next_symbol(struct table_reader *reader, unsigned type)
{
    size_t count = reader->table->sh_size / sizeof(Elf64_Sym);
    while (reader->next_symbol < count) {
        size_t index = reader->next_symbol++;
        if (index % SYMBOLS_PER_READ == 0 &&
            !pfa_elf_read(reader->file, reader->table->sh_offset + index * sizeof(Elf64_Sym),
                          reader->batch,
                          LESSER(count - index, SYMBOLS_PER_READ) * sizeof(Elf64_Sym)))
            return NULL;
        const Elf64_Sym *symbol = &reader->batch[index % SYMBOLS_PER_READ];
        if (ELF64_ST_TYPE(symbol->st_info) == type && symbol->st_shndx != SHN_UNDEF)
            return symbol;
    }
    return NULL;
}

static const char *name_in_window(const struct table_reader *reader, size_t start)
{
    size_t at = start - reader->window_start;
    bool is_whole =
        at < reader->window_size && memchr(reader->window + at, '\0', reader->window_size - at);
    return is_whole ? reader->window + at : NULL;
}

static const char *read_window(struct table_reader *reader, size_t start, size_t size)
{
    size = LESSER(size, reader->strings->sh_size - start);
    bool is_read =
        pfa_elf_read(reader->file, reader->strings->sh_offset + start, reader->window, size);
    reader->window_start = start;
    reader->window_size = is_read ? size : 0;
    return name_in_window(reader, start);
}

/* Valid until the next call. Empty if it cannot be read. */
static const char *name_of(struct table_reader *reader, const Elf64_Sym *symbol)
{
    if (symbol->st_name >= reader->strings->sh_size)
        return "";
    const char *name = name_in_window(reader, symbol->st_name);
    if (!name)
        name = read_window(reader, symbol->st_name, USUAL_NAME_READ);
    if (!name)
        name = read_window(reader, symbol->st_name, LONGEST_NAME);
    return name ? name : "";
}

/* The innermost function wins. Of its aliases, the public one does: strdup, not __strdup. */
static bool is_better(struct claim claim, const struct text_entry *name, struct claim held,
                      const struct text_entry *held_name)
{
    if (claim.size != held.size)
        return claim.size < held.size;
    if (claim.is_local != held.is_local)
        return held.is_local;
    size_t underscores = strspn(name->text, "_"), held_underscores = strspn(held_name->text, "_");
    if (underscores != held_underscores)
        return underscores < held_underscores;
    return name->length < held_name->length;
}

void pfa_elf_name_places(struct arena *scratch, const struct elf_file *file, unsigned type,
                         struct places places, struct names *names)
{
    /* The full table has the exports too. */
    struct table_reader *reader = start_reading(scratch, file, SHT_SYMTAB);
    if (!reader)
        reader = start_reading(scratch, file, SHT_DYNSYM);
    struct claim *claims = ARENA_NEW(scratch, struct claim, places.count);
    if (!reader || !claims || !sort_places(scratch, places))
        return;
    for (const Elf64_Sym *symbol; (symbol = next_symbol(reader, type));) {
        struct claim claim = { symbol->st_size, ELF64_ST_BIND(symbol->st_info) == STB_LOCAL };
        const struct text_entry *name = NULL;
        for (size_t i = first_place_from(places, symbol->st_value);
             i < places.count && places.items[i]->offset - symbol->st_value < symbol->st_size;
             i++) {
            if (!name) {
                const char *text = name_of(reader, symbol);
                size_t length_without_version = strcspn(text, "@");
                name =
                    pfa_text_set_add(names->arena, &names->symbols, text, length_without_version);
            }
            if (!name || name->length == 0)
                break;
            const struct text_entry **held = &places.items[i]->outer.symbol;
            if (!*held || is_better(claim, name, claims[i], *held)) {
                *held = name;
                places.items[i]->symbol_start = symbol->st_value;
                claims[i] = claim;
            }
        }
    }
}
