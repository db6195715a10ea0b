/* The spare copy of stderr, and the checks that a descriptor still is what it was. */
#include "profile/runtime/triggers/standard_error.h"

#include "profile/runtime/dump/dump.h"
#include "profile/runtime/options/outputs.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_UNRESERVED = STDERR_FILENO + 1,
    /* Above the numbers that programs and scripts pick by hand, below the usual limit of 1024. */
    PREFERRED_SPARE = 900,
};

/* Only `spare` changes after the constructor. */
static struct stat original;
static atomic_int spare = -1;
static char ancestors_spare[sizeof "/proc/2147483647/fd/2147483647"];

/* The program may have closed it, and its number may be the program's by now. */
static bool has_spare(void)
{
    return is_open_on(spare, &original) && fcntl(spare, F_GETFD) == FD_CLOEXEC;
}

bool pfa_stderr_note(void)
{
    return fstat(STDERR_FILENO, &original) == 0;
}

void pfa_stderr_keep(void)
{
    if (!pfa_stderr_note())
        return;
    spare = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, PREFERRED_SPARE);
    if (spare < 0)
        spare = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, FIRST_UNRESERVED);
    struct writer out = pfa_text_begin(ancestors_spare, sizeof ancestors_spare);
    write_text(&out, "/proc/");
    pfa_write_unsigned(&out, (uint64_t)getpid());
    write_text(&out, "/fd/");
    pfa_write_unsigned(&out, (unsigned)spare);
    pfa_text_end(&out);
}

void pfa_stderr_after_fork_in_child(void)
{
    if (has_spare())
        close(spare);
    spare = -1;
}

/* A terminal, a pipe or a log, and not a data file or a socket that happened to get the number. */
static bool is_redirected_on_purpose(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0)
        return false;
    return S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
           (fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) || is_open_on(STDOUT_FILENO, &status);
}

int pfa_stderr_find(void)
{
    if (has_spare())
        return spare;
    return is_open_on(STDERR_FILENO, &original) || is_redirected_on_purpose() ? STDERR_FILENO : -1;
}

void pfa_stderr_recover(void)
{
    struct stat status;
    if (pfa_stderr_find() < 0 && stat(ancestors_spare, &status) == 0 &&
        is_same_file(&status, &original))
        spare = open(ancestors_spare, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* Before Linux 5.9 or glibc 2.34 this fails, and the table stays shared. */
void pfa_stderr_isolate_thread(void)
{
    int last_kept = GREATER(spare, STDERR_FILENO);
    if (close_range((unsigned)last_kept + 1, UINT_MAX, CLOSE_RANGE_UNSHARE) != 0)
        return;
    (void)close_range(FIRST_UNRESERVED, (unsigned)last_kept - 1, 0);
    if (last_kept != STDERR_FILENO && !has_spare())
        close(last_kept);
}
