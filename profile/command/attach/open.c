/* Tells the kinds of source apart, and reads and closes targets. */
#include "profile/command/attach/core.h"
#include "profile/command/attach/outside_target.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As ps and pidof print numbers. */
#define SPACES " \t\r\n"

bool fail_with(struct problem *problem, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    errno = error;
    return false;
}

int reopen_if_regular(int descriptor)
{
    if (descriptor < 0)
        return -1;
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    int reopened = is_regular ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    int error = is_regular ? errno : EINVAL;
    close(descriptor);
    errno = error;
    return reopened;
}

enum source_kind source_kind_of(const char *argument)
{
    if (strpbrk(argument, "0123456789") && argument[strspn(argument, "0123456789" SPACES)] == '\0')
        return SOURCE_PROCESS;
    /* A pipe is left unread, for the reader of saved profiles. */
    struct stat status;
    char start[PACKING_MARK_SIZE] = "";
    bool is_file =
        strcmp(argument, "-") != 0 && stat(argument, &status) == 0 && S_ISREG(status.st_mode);
    int descriptor = is_file ? open(argument, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return SOURCE_SAVED;
    bool is_core = read(descriptor, start, sizeof start - 1) > 0 &&
                   (memcmp(start, ELFMAG, SELFMAG) == 0 || may_be_packed_core(argument, start));
    close(descriptor);
    return is_core ? SOURCE_CORE : SOURCE_SAVED;
}

struct target *open_target(const char *argument, struct problem *problem)
{
    if (source_kind_of(argument) != SOURCE_PROCESS)
        return open_core(argument, problem);
    char *rest;
    unsigned long long number = strtoull(argument, &rest, 10);
    if (rest[strspn(rest, SPACES)] == '\0')
        return open_process((int)LESSER(number, INT_MAX), problem);
    fail_with(problem, EINVAL, "these are several process ids; give one");
    return NULL;
}

const struct profalloc_snapshot *
read_target(struct target *target, const struct snapshot_wishes *wishes, struct problem *problem)
{
    struct outside_target *outside = (struct outside_target *)target;
    const struct profalloc_snapshot *snapshot = pfa_snapshot_of(target, wishes);
    bool lacks_memory = (!snapshot && errno == ENOMEM) || target->arena.has_failed;
    if (snapshot)
        note_other_malloc(target, snapshot);
    const char *change = outside->find_change ? outside->find_change(outside) : NULL;
    if (change)
        fail_with(problem, ESRCH, "%s", change);
    else if (lacks_memory)
        fail_with(problem, ENOMEM, "out of memory; free some, or raise the command's ulimit -v");
    else if (!snapshot)
        fail_with(problem, EIO,
                  "profalloc's tables in it are damaged or missing; look for a stray write in the "
                  "program, or a coredump_filter without bit 0");
    else
        return snapshot;
    profalloc_free_snapshot(snapshot);
    return NULL;
}

void close_target(struct target *target)
{
    if (!target)
        return;
    int error = errno;
    struct outside_target *outside = (struct outside_target *)target;
    outside->close(outside);
    pfa_arena_free(&target->arena);
    free(target);
    errno = error;
}
