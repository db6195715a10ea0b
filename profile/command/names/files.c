/* Walks the debug folders once, and keeps the most telling file of each build. */
#include "profile/command/names/names.h"

#include "profile/command/query/query.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/support/collections.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>

struct candidate {
    const char *path;
    int worth;
};

struct debug_files {
    struct arena arena;
    struct text_set by_build_id; /* the value is a candidate */
};

static int worth_of(const struct elf_file *file)
{
    return 4 * file->has_lines + 2 * (pfa_elf_section(file, SHT_SYMTAB) != NULL) +
           (pfa_elf_section(file, SHT_DYNSYM) != NULL);
}

static struct text_entry *entry_of_build(struct debug_files *files, const uint8_t *id, size_t size)
{
    return checked(pfa_text_set_add(&files->arena, &files->by_build_id, (const char *)id, size));
}

static void note_file(struct debug_files *files, const char *path)
{
    struct arena scratch = { 0 };
    const struct elf_file *file = pfa_elf_open(&scratch, path);
    if (file && file->build_id_size != 0) {
        struct text_entry *entry = entry_of_build(files, file->build_id, file->build_id_size);
        const struct candidate *held = entry->value;
        if (!held || worth_of(file) > held->worth) {
            struct candidate *candidate = checked(ARENA_NEW(&files->arena, struct candidate, 1));
            *candidate = (struct candidate){ checked(JOINED(&files->arena, path)), worth_of(file) };
            entry->value = candidate;
        }
    }
    pfa_elf_close(file);
    pfa_arena_free(&scratch);
}

void add_debug_folder(struct naming *naming, const char *path)
{
    if (!naming->debug_files)
        naming->debug_files = checked(calloc(1, sizeof *naming->debug_files));
    FTS *walk = access(path, R_OK) == 0
                    ? fts_open((char *[]){ (char *)path, NULL }, FTS_LOGICAL, NULL)
                    : NULL;
    if (!walk)
        GIVE_UP("cannot read --debug-dir ", path, ": ", strerror(errno));
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            note_file(naming->debug_files, entry->fts_path);
        else if (entry->fts_info == FTS_DNR)
            TELL("cannot search ", entry->fts_path, ": ", strerror(entry->fts_errno));
    }
    fts_close(walk);
}

static const struct candidate *candidate_for(const struct naming *naming,
                                             const struct module *module)
{
    return naming->debug_files
               ? entry_of_build(naming->debug_files, module->build_id, module->build_id_size)->value
               : NULL;
}

static struct elf_file *best_of(struct module_files files)
{
    return files.debug ? files.debug : files.loaded;
}

struct module_files open_best_files(const struct module_copy *module, const struct naming *naming,
                                    struct arena *arena)
{
    struct module_files files = pfa_open_module_files(arena, module);
    if (!naming)
        return files;
    const struct candidate *candidate = candidate_for(naming, &module->record);
    struct elf_file *better = NULL;
    if (candidate && (!files.debug || candidate->worth >= worth_of(files.debug)))
        better = pfa_elf_open(arena, candidate->path);
    const struct elf_file *best = better ? better : best_of(files);
    bool lacks_lines = !(best && best->has_lines) && !(files.loaded && files.loaded->has_lines);
    struct elf_file *fetched =
        lacks_lines && naming->may_fetch && !pfa_is_standard_module(module->record.path)
            ? fetch_debug_file(arena, &module->record)
            : NULL;
    if (fetched) {
        pfa_elf_close(better);
        better = fetched;
    }
    if (better) {
        pfa_elf_close(files.debug);
        files.debug = better;
        pfa_open_common_file(arena, module->target, files.debug);
    }

    struct elf_file *file = best_of(files);
    struct module common = { 0 };
    if (!pfa_elf_common_path(arena, file, &common) || file->common)
        return files;
    if ((candidate = candidate_for(naming, &common)))
        file->common = pfa_elf_open(arena, candidate->path);
    else if (naming->may_fetch)
        file->common = fetch_debug_file(arena, &common);
    return files;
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

struct module_files open_files_of(const struct profalloc_module *module,
                                  const struct naming *naming, struct arena *arena)
{
    /* A module that is not loaded is sought by path alone. */
    struct target machine = { .open_file = open_regular_file };
    struct module_copy copy = { &machine, .record.path = module->path };
    if (!parse_build_id(module->build_id, &copy.record))
        return (struct module_files){ 0 };
    return open_best_files(&copy, naming, arena);
}
