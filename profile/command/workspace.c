/* Finds the library, and makes and removes the temporary folder. */
#include "profile/command/workspace.h"

#include "profalloc.h"
#include "profile/command/command.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

/* The loader splits LD_PRELOAD at the first two and expands the third, and nothing escapes them. */
#define LOADER_SPECIALS " :$"

/* A server that gives up root must still append to the log. So anyone may who knows its random
 * name, which is only in the command's environment, and only the owner may read or list. */
enum { FOLDER_MODE = 0711, LOG_MODE = 0622 };

static char *find_library(void)
{
    char *own_path = realpath("/proc/self/exe", NULL);
    if (!own_path)
        FAIL("cannot find the library without /proc/self/exe: ", strerror(errno));
    const char *folder = dirname(own_path);
    char *beside = new_text("%s/libprofalloc.so.%d", folder, PROFALLOC_VERSION_MAJOR);
    char *installed = new_text("%s/%s/libprofalloc.so.%d", folder, PFA_LIBDIR_FROM_BINDIR,
                               PROFALLOC_VERSION_MAJOR);
    char *library = realpath(access(beside, F_OK) == 0 ? beside : installed, NULL);
    if (!library)
        FAIL("cannot find the library at ", beside, " or ", installed);
    free(installed);
    free(beside);
    free(own_path);
    return library;
}

static const char *temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    bool is_usable = chosen && *chosen == '/' && !strpbrk(chosen, LOADER_SPECIALS) &&
                     access(chosen, W_OK | X_OK) == 0;
    return is_usable ? chosen : "/tmp";
}

static bool fill_folder(struct workspace *workspace)
{
    workspace->log = new_text("%s/log-XXXXXX", workspace->folder);
    int log = mkostemp(workspace->log, O_CLOEXEC);
    if (log < 0 || fchmod(log, LOG_MODE) != 0 || close(log) != 0 ||
        chmod(workspace->folder, FOLDER_MODE) != 0)
        return false;
    if (!strpbrk(workspace->library, LOADER_SPECIALS))
        return true;
    workspace->link = new_text("%s/libprofalloc.so", workspace->folder);
    if (symlink(workspace->library, workspace->link) != 0)
        return false;
    free(workspace->library);
    workspace->library = workspace->link;
    return true;
}

struct workspace create_workspace(void)
{
    struct workspace workspace = { .library = find_library() };
    const char *parent = temporary_folder();
    workspace.folder = new_text("%s/profalloc-XXXXXX", parent);
    if (!mkdtemp(workspace.folder))
        FAIL("cannot make a folder in ", parent, ": ", strerror(errno), "; set TMPDIR");
    if (!fill_folder(&workspace)) {
        int error = errno;
        remove_workspace(&workspace);
        FAIL("cannot make a file in ", parent, ": ", strerror(error), "; set TMPDIR");
    }
    return workspace;
}

void remove_workspace(const struct workspace *workspace)
{
    if (workspace->link)
        unlink(workspace->link);
    if (workspace->socket) {
        unlink(workspace->socket);
        unlink(workspace->scan_log);
    }
    unlink(workspace->log);
    rmdir(workspace->folder);
}
