/* Reads a process's status files. */
#include "profile/command/attach/identity.h"

#include "profile/command/attach/outside_target.h"
#include "profile/support/parse.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The rest of the line that starts with `label`, which the caller frees; or NULL. */
static char *line_after(int folder, const char *path, const char *label)
{
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    char *line = NULL, *rest = NULL;
    for (size_t size = 0; file && !rest && getline(&line, &size, file) > 0;)
        rest = starts_with(line, label) ? strdup(line + strlen(label)) : NULL;
    free(line);
    if (file)
        fclose(file);
    else if (descriptor >= 0)
        close(descriptor);
    return rest;
}

struct numbers {
    long long first, last;
    size_t count;
};

static struct numbers numbers_after(int folder, const char *path, const char *label)
{
    struct numbers numbers = { 0 };
    char *line = line_after(folder, path, label);
    for (char *next = line, *end; next; next = end) {
        long long number = strtoll(next, &end, 10);
        if (end == next)
            break;
        numbers.first = numbers.count++ == 0 ? number : numbers.first;
        numbers.last = number;
    }
    free(line);
    return numbers;
}

static struct numbers thread_status(const struct identity *identity, int thread_id,
                                    const char *label)
{
    char path[64];
    snprintf(path, sizeof path, "task/%d/status", thread_id);
    return numbers_after(identity->folder, path, label);
}

static DIR *list_threads(const struct identity *identity)
{
    int descriptor = openat(identity->folder, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *threads = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!threads && descriptor >= 0)
        close(descriptor);
    return threads;
}

/* 0 at the end, where it closes the list. */
static int next_thread(DIR *threads)
{
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        if (entry->d_name[0] != '.')
            return (int)strtol(entry->d_name, NULL, 10);
    }
    if (threads)
        closedir(threads);
    return 0;
}

bool choose_running_thread(struct identity *identity)
{
    DIR *threads = list_threads(identity);
    for (int thread_id; (thread_id = next_thread(threads)) != 0;) {
        if (thread_status(identity, thread_id, "VmSize:").count != 0) {
            closedir(threads);
            identity->reader_id = thread_id;
            return true;
        }
    }
    errno = ESRCH;
    return false;
}

static uint64_t clock_offset_of(int folder, const char *path)
{
    struct numbers offset = numbers_after(folder, path, "monotonic");
    return (uint64_t)offset.first * NANOSECONDS_PER_SECOND + (uint64_t)offset.last;
}

static int open_folder(int id)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d", id);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool identify(struct identity *identity, int id, struct problem *problem)
{
    identity->folder = open_folder(id);
    if (identity->folder < 0 && errno != ENOENT && errno != ESRCH)
        return explain_refusal(identity, errno, problem);
    identity->process_id = (int)numbers_after(identity->folder, "status", "Tgid:").first;
    if (identity->process_id == 0)
        return fail_with(problem, ESRCH,
                         "there is no such process; give its id as ps shows it here, not inside a "
                         "container, or ./%d for a file",
                         id);
    if (identity->process_id != id) {
        close(identity->folder);
        identity->folder = open_folder(identity->process_id);
    }
    if (!choose_running_thread(identity))
        return fail_with(problem, ESRCH,
                         "it has exited, or is a kernel thread; give the id of a running program");
    identity->is_nested = numbers_after(identity->folder, "status", "NSpid:").count > 1;
    identity->clock_offset = clock_offset_of(identity->folder, "timens_offsets") -
                             clock_offset_of(AT_FDCWD, "/proc/self/timens_offsets");
    return true;
}

int open_entry(const struct identity *identity, const char *name, int flags)
{
    char path[PATH_MAX];
    bool is_of_process = starts_with(name, "task/") || starts_with(name, "map_files/");
    if (is_of_process || identity->reader_id == identity->process_id)
        return openat(identity->folder, name, flags | O_CLOEXEC);
    snprintf(path, sizeof path, "task/%d/%s", identity->reader_id, name);
    return openat(identity->folder, path, flags | O_CLOEXEC);
}

int thread_id_outside(struct identity *identity, struct arena *arena, int inner_id)
{
    if (!identity->is_nested)
        return inner_id;
    DIR *threads = identity->outer_ids.count == 0 ? list_threads(identity) : NULL;
    for (int thread_id; (thread_id = next_thread(threads)) != 0;)
        pfa_map_put(arena, &identity->outer_ids,
                    (uint64_t)thread_status(identity, thread_id, "NSpid:").last,
                    (void *)(intptr_t)thread_id);
    return (int)(intptr_t)pfa_map_get(&identity->outer_ids, (uint64_t)inner_id);
}

bool explain_refusal(struct identity *identity, int error, struct problem *problem)
{
    if (error == ESRCH || error == ENOENT)
        return fail_with(problem, ESRCH, "it has just exited; give the id of a running program");
    if (error != EPERM && error != EACCES)
        return fail_with(problem, error, "its memory cannot be read (%s); take a core with gcore",
                         strerror(error));
    struct stat memory;
    long long scope = numbers_after(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", "").first;
    long long owner = numbers_after(identity->folder, "status", "Uid:").first;
    const char *reason = "the command needs CAP_SYS_PTRACE, and leave to call process_vm_readv; in "
                         "a container, add --cap-add=SYS_PTRACE or ask from the host";
    if (scope >= 3)
        reason = "kernel.yama.ptrace_scope is 3, which only a reboot lowers; read a core instead";
    else if (geteuid() != 0 && owner != geteuid())
        reason = "it belongs to another user; use sudo, or give the command CAP_SYS_PTRACE";
    else if (geteuid() != 0 && fstatat(identity->folder, "mem", &memory, 0) == 0 &&
             memory.st_uid != geteuid())
        reason = "it changed its user or cleared PR_SET_DUMPABLE, so its user may not read it; use "
                 "sudo, or give the command CAP_SYS_PTRACE";
    else if (geteuid() != 0 && scope != 0)
        reason =
            "kernel.yama.ptrace_scope is not 0; use sudo, or sysctl kernel.yama.ptrace_scope=0";
    return fail_with(problem, EPERM, "no permission: %s", reason);
}
