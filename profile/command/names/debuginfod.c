/* Fetches debug files through debuginfod-find. Unlike the tools that read other people's files, it
 * runs as the user and with their environment: it needs their cache and their proxy, and is given
 * only a build id. */
#include "profile/command/command.h"
#include "profile/command/names/names.h"
#include "profile/inspect/symbols/tools/tool.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

/* A failure that took so long means that no server answers. It would for each module. */
enum { SLOW_FAILURE_SECONDS = 10 };

/* Returns the path that it printed, or NULL. */
static const char *ask_finder(struct arena *arena, const char *finder, const char *build_id)
{
    int output = memfd_create("path", MFD_CLOEXEC);
    if (output < 0)
        return NULL;
    const char *arguments[] = { finder, "debuginfo", build_id, NULL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    if (posix_spawn(&child, finder, &actions, NULL, (char *const *)arguments, environ) == 0)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    posix_spawn_file_actions_destroy(&actions);
    char *text = pfa_read_whole(arena, output);
    close(output);
    return text ? take_line(&text) : NULL;
}

struct elf_file *fetch_debug_file(struct arena *arena, const struct module *module)
{
    static bool has_given_up;
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (has_given_up || !servers || !servers[strspn(servers, " ")] || module->build_id_size == 0)
        return NULL;
    const char *finder = pfa_find_tool(arena, "debuginfod-find");
    if (!finder) {
        has_given_up = true;
        return NULL;
    }
    time_t start = time(NULL);
    const char *path = ask_finder(
        arena, finder,
        checked((void *)pfa_build_id_text(arena, module->build_id, module->build_id_size)));
    if (!path && time(NULL) - start >= SLOW_FAILURE_SECONDS) {
        has_given_up = true;
        TELL("no answer from DEBUGINFOD_URLS (", servers, "), so the report goes on without");
    }
    struct elf_file *file = path ? pfa_elf_open(arena, path) : NULL;
    if (!file || pfa_has_build_id_of(file, module))
        return file;
    pfa_elf_close(file);
    return NULL;
}
