/* Walks the debug folders once, and keeps the most telling file of each build. */
#include "profile/command/names/files.h"

#include "profile/command/command.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/support/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>

enum { MOST_OPEN_FOLDERS = 32 };

struct candidate {
    const char *path;
    int worth;
};

/* nftw passes no context. */
static struct walk {
    struct arena *arena;
    struct text_set index; /* by build id; the value is a candidate */
} walk;

static int worth_of(const struct elf_file *file)
{
    return 4 * file->has_lines + 2 * (pfa_elf_section(file, SHT_SYMTAB) != NULL) +
           (pfa_elf_section(file, SHT_DYNSYM) != NULL);
}

static struct text_entry *entry_of(struct text_set *index, const uint8_t *id, size_t size,
                                   struct arena *arena)
{
    return checked(pfa_text_set_add(arena, index, (const char *)id, size));
}

static int note_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    struct arena scratch = { 0 };
    const struct elf_file *file =
        kind == FTW_F && S_ISREG(status->st_mode) ? pfa_elf_open(&scratch, path) : NULL;
    if (file && file->build_id_size != 0) {
        struct text_entry *entry =
            entry_of(&walk.index, file->build_id, file->build_id_size, walk.arena);
        const struct candidate *held = entry->value;
        if (!held || worth_of(file) > held->worth) {
            struct candidate *candidate = checked(ARENA_NEW(walk.arena, struct candidate, 1));
            *candidate = (struct candidate){ checked(JOINED(walk.arena, path)), worth_of(file) };
            entry->value = candidate;
        }
    }
    pfa_elf_close(file);
    pfa_arena_free(&scratch);
    return 0;
}

struct text_set index_debug_folders(const struct naming *naming, struct arena *arena)
{
    walk = (struct walk){ .arena = arena };
    for (size_t i = 0; i < naming->debug_folder_count; i++) {
        if (nftw(naming->debug_folders[i], note_file, MOST_OPEN_FOLDERS, 0) != 0)
            TELL("cannot search all of ", naming->debug_folders[i], ": ", strerror(errno));
    }
    walk.arena = NULL;
    return walk.index;
}

static bool parse_build_id(const char *text, struct module *module)
{
    size_t length = strlen(text);
    if (length == 0 || length % 2 != 0 || length / 2 > BUILD_ID_CAPACITY ||
        strspn(text, "0123456789abcdefABCDEF") != length)
        return false;
    for (; *text; text += 2) {
        const char pair[] = { text[0], text[1], '\0' };
        module->build_id[module->build_id_size++] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return true;
}

/* A profile may name any path, and merely opening a device can have effects. */
static int open_regular_file(struct target *target, const char *path)
{
    (void)target;
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
               : -1;
}

struct module_files open_files_of(const struct profalloc_module *module, struct text_set *index,
                                  struct arena *arena)
{
    /* A module that is not loaded is sought by path alone. */
    struct target machine = { .open_file = open_regular_file };
    struct module_copy copy = { &machine, .record.path = module->path };
    if (!parse_build_id(module->build_id, &copy.record))
        return (struct module_files){ 0 };
    struct module_files files = pfa_open_module_files(arena, &copy);
    const struct candidate *candidate =
        entry_of(index, copy.record.build_id, copy.record.build_id_size, arena)->value;
    if (candidate && (!files.debug || candidate->worth >= worth_of(files.debug))) {
        pfa_elf_close(files.debug);
        files.debug = pfa_elf_open(arena, candidate->path);
    }
    return files;
}
