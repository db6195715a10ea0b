/* The file is in a folder of its own, since the program's descendants write theirs beside it. */

#include "profile/command/names/names.h"
#include "profile/command/query/query.h"
#include "profile/command/run.h"
#include "profile/inspect/symbols/elf/file.h"
#include "profile/report/formats.h"

#include <dirent.h>
#include <string.h>
#include <sys/wait.h>

/* As with the log, a program that gives up root can write there if it knows the random name. */
enum { DROP_BOX_MODE = 0733 };

static const char *setting_of(const struct request *request, enum setting_id id)
{
    const char *value =
        request->values[id] ? request->values[id] : getenv(pfa_settings[id].variable);
    return value && *value ? value : NULL;
}

static bool is_of_go(const char *program)
{
    struct arena arena = { 0 };
    char *path = executable_of(program);
    const struct elf_file *file = pfa_elf_open(&arena, path);
    bool is_go = file && file->is_of_go;
    pfa_elf_close(file);
    pfa_arena_free(&arena);
    free(path);
    return is_go;
}

char *keep_peak_of_go(struct request *request, const struct workspace *workspace)
{
    if (request->scans_at_exit || setting_of(request, SETTING_PEAK_OUTPUT) ||
        setting_of(request, SETTING_INTERVAL) || setting_of(request, SETTING_SIGNAL) ||
        setting_of(request, SETTING_REPORT_AT_EXIT) || !is_of_go(request->command[0]))
        return NULL;
    char *folder = new_text("%s/peak-XXXXXX", workspace->folder);
    if (strchr(folder, '%') || !mkdtemp(folder)) {
        free(folder);
        return NULL;
    }
    chmod(folder, DROP_BOX_MODE);
    request->values[SETTING_PEAK_OUTPUT] = new_text("%s/peak.json", folder);
    return folder;
}

static void format_peak(struct writer *out, const struct profalloc_snapshot *snapshot,
                        struct arena *scratch)
{
    pfa_write_short_report(out, snapshot, scratch,
                           (struct report_source){ REPORT_OF_RUN_WITHOUT_EXIT, snapshot->command });
}

static _Noreturn void write_peak(const char *path, const char *outputs)
{
    struct arena arena = { 0 };
    const struct profalloc_snapshot *snapshot = take_source(path, &arena);
    name_later(snapshot, &(struct naming){ 0 }, &arena);
    TELL("Go runs no exit handlers, so this is the heap at about its peak");
    if (outputs)
        write_outputs(snapshot, outputs, (const char *[]){ NULL });
    else
        print_format(snapshot, format_peak, STDERR_FILENO);
    _exit(EXIT_SUCCESS);
}

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    rmdir(path);
}

bool report_peak_of_go(char *folder, const struct request *request, const struct log *log,
                       int process_id)
{
    const char *path = request->values[SETTING_PEAK_OUTPUT];
    int status = -1;
    if (!find_entry(log, process_id, RUN_EXITED) && access(path, F_OK) == 0) {
        /* Reading and writing give up by exiting, which must not replace the program's status. */
        pid_t child = fork();
        if (child == 0)
            write_peak(path, setting_of(request, SETTING_OUTPUT));
        if (child > 0)
            waitpid(child, &status, 0);
    }
    remove_folder(folder);
    free(folder);
    return status == 0;
}
