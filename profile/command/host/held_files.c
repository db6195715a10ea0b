/* Of each build it holds the file that has the lines: the module, or its separate debug file. */
#include "profile/command/host/facts.h"

#include "profile/command/command.h"
#include "profile/command/names/names.h"
#include "profile/inspect/symbols/elf/locate.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A plugin that is rebuilt and reloaded for ever must not use up the descriptors. */
enum { MOST_FILES_OF_A_PROCESS = 256 };

struct held_file {
    struct held_file *next;
    size_t users;
    int descriptor;
    dev_t device;
    ino_t inode;
    char path[sizeof "/proc/self/fd/2147483647"];
    char build_id[];
};

/* Guards the list, and each file's `next` and `users`. The rest is constant. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct held_file *all_files;

static const struct held_file *find_held(const struct held_files *files, const char *build_id)
{
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i]->build_id, build_id) == 0)
            return files->items[i];
    }
    return NULL;
}

static int open_file_with_lines(const struct profalloc_module *module, struct target *target)
{
    struct arena arena = { 0 };
    struct module_copy copy = { .target = target, .is_loaded = !module->is_unloaded };
    copy.record.path = module->path;
    copy.record.start = module->start;
    copy.record.end = module->end;
    copy.record.is_main_program = module->index == 0;
    copy.record.build_id_size = (uint8_t)LESSER(strlen(module->build_id) / 2, BUILD_ID_CAPACITY);
    for (size_t i = 0; i < copy.record.build_id_size; i++)
        (void)sscanf(module->build_id + 2 * i, "%2hhx", &copy.record.build_id[i]);
    struct module_files files = pfa_open_module_files(&arena, &copy);
    const struct elf_file *best = files.debug ? files.debug : files.loaded;
    int descriptor = best ? fcntl(best->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    pfa_close_module_files(files);
    pfa_arena_free(&arena);
    return descriptor;
}

/* A build id does not tell files apart: a stripped copy has the same, and any program can claim
 * it. The opening may be slow, and so comes before the lock. */
static struct held_file *share_file(const struct profalloc_module *module, struct target *target)
{
    struct stat status = { 0 };
    int descriptor = open_file_with_lines(module, target);
    if (descriptor < 0)
        return NULL;
    bool is_known = fstat(descriptor, &status) == 0;
    pthread_mutex_lock(&mutex);
    struct held_file *file = is_known ? all_files : NULL;
    while (file && (file->device != status.st_dev || file->inode != status.st_ino ||
                    strcmp(file->build_id, module->build_id) != 0))
        file = file->next;
    if (!file) {
        file = checked(calloc(1, sizeof *file + strlen(module->build_id) + 1));
        *file = (struct held_file){ .next = all_files,
                                    .descriptor = descriptor,
                                    .device = status.st_dev,
                                    .inode = status.st_ino };
        stpcpy(file->build_id, module->build_id);
        (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
        all_files = file;
    }
    file->users++;
    pthread_mutex_unlock(&mutex);
    if (file->descriptor != descriptor)
        close(descriptor);
    return file;
}

void hold_files(struct held_files *files, const struct profalloc_snapshot *snapshot,
                struct target *target)
{
    for (size_t i = 0; i < snapshot->module_count && files->count < MOST_FILES_OF_A_PROCESS; i++) {
        const struct profalloc_module *module = snapshot->modules[i];
        bool is_new = *module->build_id && !find_held(files, module->build_id);
        struct held_file *file = is_new ? share_file(module, target) : NULL;
        if (!file)
            continue;
        files->items = checked(reallocarray(files->items, files->count + 1, sizeof(void *)));
        files->items[files->count++] = file;
    }
}

void release_files(struct held_files *files)
{
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < files->count; i++)
        files->items[i]->users--;
    for (struct held_file **link = &all_files, *file; (file = *link);) {
        if (file->users != 0) {
            link = &file->next;
            continue;
        }
        *link = file->next;
        close(file->descriptor);
        free(file);
    }
    pthread_mutex_unlock(&mutex);
    free(files->items);
    *files = (struct held_files){ 0 };
}

void add_lines(const struct profalloc_snapshot *snapshot, const struct held_files *files,
               struct arena *arena)
{
    const char **paths = checked(ARENA_NEW(arena, const char *, snapshot->module_count));
    for (size_t i = 0; i < snapshot->module_count; i++) {
        struct profalloc_module *module = (struct profalloc_module *)snapshot->modules[i];
        const struct held_file *file = find_held(files, module->build_id);
        paths[i] = module->path;
        module->path = file ? file->path : module->path;
    }
    name_later(snapshot, &(struct naming){ 0 }, arena);
    for (size_t i = 0; i < snapshot->module_count; i++)
        ((struct profalloc_module *)snapshot->modules[i])->path = paths[i];
}
