/* A tool's input and output are files in memory. A pipe would never reach its end if the host
 * forked while it was open. */
#include "profile/inspect/symbols/tools/tool.h"

#include "profile/inspect/symbols/paths.h"
#include "profile/support/collections.h"
#include "profile/support/options.h"
#include "profile/support/parse.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define INPUT_BUFFER_SIZE (64 * KIB)
#define LARGEST_COPY (2048 * MIB)
#define IDLE_LIMIT ((uint64_t)5 * NANOSECONDS_PER_SECOND)
#define TOTAL_LIMIT ((uint64_t)60 * NANOSECONDS_PER_SECOND)

static char **frozen_environment;

void pfa_freeze_tool_environment(char **environment)
{
    static struct arena arena;
    static char *empty[1];
    struct list copies = { 0 };
    for (char **entry = environment; entry && *entry; entry++)
        pfa_list_append(&arena, &copies, pfa_arena_copy_text(&arena, *entry, strlen(*entry)));
    frozen_environment = pfa_list_append(&arena, &copies, NULL) ? (char **)copies.items : empty;
}

static char **environment_in_force(void)
{
    return frozen_environment ? frozen_environment : environ;
}

static const char *search_path(void)
{
    char **entry = pfa_environment_find(environment_in_force(), "PATH");
    return entry ? *entry + strlen("PATH=") : DEFAULT_PATH;
}

static bool is_program(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *pfa_find_tool(struct arena *arena, const char *name)
{
    if (getauxval(AT_SECURE) || (pfa_options.symbolizer && !*pfa_options.symbolizer))
        return NULL;
    if (strchr(name, '/'))
        return is_program(name) ? name : NULL;
    char *folders = JOINED(arena, search_path());
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        /* A relative entry would run whatever lies in the host's working directory. */
        const char *path = *folder == '/' ? JOINED(arena, folder, "/", name) : NULL;
        if (is_program(path))
            return path;
    }
    return NULL;
}

/* Without what would profile the tool, send it to the network, or change its output. */
const char *const *pfa_tool_environment(struct arena *arena)
{
    static const char dropped[] =
        "LD_PRELOAD=|LD_AUDIT=|PROFALLOC_|DEBUGINFOD_|LLVM_SYMBOLIZER_OPTS=|"
        "LLVM_ADDR2LINE_OPTS=";
    /* Root's variables may hold secrets, which any process of nobody's could read. */
    static const char harmless[] = "PATH=|LD_LIBRARY_PATH=";
    bool changes_user = pfa_tools_lose_privileges && geteuid() == 0;
    struct list kept = { 0 };
    for (char **entry = environment_in_force(); entry && *entry; entry++) {
        bool is_kept =
            changes_user ? starts_with_any(*entry, harmless) : !starts_with_any(*entry, dropped);
        if (is_kept && !pfa_list_append(arena, &kept, *entry))
            return NULL;
    }
    return pfa_list_append(arena, &kept, NULL) ? (const char *const *)kept.items : NULL;
}

int pfa_tool_descriptor(int descriptor)
{
    if (descriptor < 0 || descriptor >= FIRST_UNUSED_DESCRIPTOR)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_UNUSED_DESCRIPTOR);
    close(descriptor);
    return moved;
}

static int create_memory_file(void)
{
    return pfa_tool_descriptor(memfd_create("profalloc", MFD_CLOEXEC));
}

int pfa_copy_for_tool(int descriptor)
{
    int copy = create_memory_file();
    off_t offset = 0;
    ssize_t sent = 0;
    struct stat status;
    /* Past its limit on the size of files, the host would get a signal. */
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_FSIZE, &limit);
    bool fits = fstat(descriptor, &status) == 0 &&
                (uint64_t)status.st_size <= LESSER(LARGEST_COPY, limit.rlim_cur);
    while (fits && offset < status.st_size &&
           (sent = sendfile(copy, descriptor, &offset, (size_t)(status.st_size - offset))) > 0)
        continue;
    if (sent <= 0 && copy >= 0)
        close(copy);
    return sent > 0 ? copy : -1;
}

void pfa_hand_over(struct tool_run *run, const struct elf_file *file, bool wants_common)
{
    uid_t user = geteuid();
    bool may_open = !pfa_tools_lose_privileges || file->status.st_mode & S_IROTH ||
                    (user != 0 && user == file->status.st_uid);
    run->file = wants_common || !may_open ? pfa_copy_for_tool(file->descriptor) : -1;
    if (run->file < 0)
        run->file = file->descriptor;
    else if (wants_common &&
             pwrite(run->file, PROCESS_COMPANION_NAME, sizeof PROCESS_COMPANION_NAME,
                    (off_t)file->common_link->sh_offset) > 0)
        run->companion = pfa_copy_for_tool(file->common->descriptor);
}

void pfa_take_back(const struct tool_run *run, const struct elf_file *file)
{
    if (run->file != file->descriptor)
        close(run->file);
    if (run->companion > 0)
        close(run->companion);
}

static bool fill_input(struct arena *arena, int descriptor, const struct tool_run *run)
{
    char *buffer = ARENA_NEW(arena, char, INPUT_BUFFER_SIZE);
    if (!buffer)
        return false;
    struct writer input = pfa_writer_to_descriptor(descriptor, buffer, INPUT_BUFFER_SIZE);
    run->write_input(&input, run->context);
    return pfa_writer_flush(&input) == 0 && lseek(descriptor, 0, SEEK_SET) == 0;
}

char *pfa_read_whole(struct arena *arena, int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = size > 0 ? ARENA_NEW(arena, char, (size_t)size + 1) : NULL;
    return text && pread(descriptor, text, (size_t)size, 0) == size ? text : NULL;
}

enum process_end pfa_run_tool(struct arena *arena, const struct tool_run *run, char **output)
{
    struct subprocess process = {
        .arguments = run->arguments,
        .environment = pfa_tool_environment(arena),
        .input = create_memory_file(),
        .output = create_memory_file(),
        .file = run->file,
        .companion = run->companion,
        .idle_nanoseconds = IDLE_LIMIT,
        .total_nanoseconds = TOTAL_LIMIT,
    };
    enum process_end end = PROCESS_FAILED;
    *output = NULL;
    if (process.environment && process.input >= 0 && process.output >= 0 &&
        fill_input(arena, process.input, run)) {
        end = pfa_run_process(&process);
        *output = pfa_read_whole(arena, process.output);
    }
    if (process.input >= 0)
        close(process.input);
    if (process.output >= 0)
        close(process.output);
    return end;
}
