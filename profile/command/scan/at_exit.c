/* Each scan has a process of its own, so that one which fails or is slow costs only its own report.
 */

#include "profile/command/command.h"
#include "profile/command/scan/scanned_source.h"
#include "profile/command/workspace.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/formats.h"
#include "profile/runtime/dump/exit_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

/* As for the log: a server that has given up root must still be able to connect. */
enum { SOCKET_MODE = 0622 };
enum { REQUEST_MILLISECONDS = 30000 };

static int write_to_stream(struct writer *writer, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, writer->context) == size ? 0 : ENOMEM;
}

/* The caller frees it. */
static char *format_in_memory(const struct profalloc_snapshot *snapshot, format_function *format,
                              uint64_t *size)
{
    char buffer[4 * KIB], *report;
    struct arena scratch = { 0 };
    struct writer out = { .buffer = buffer,
                          .capacity = sizeof buffer,
                          .sink = write_to_stream,
                          .context = checked(open_memstream(&report, size)) };
    format(&out, snapshot, &scratch);
    if (pfa_writer_flush(&out) != 0 || fclose(out.context) != 0 || scratch.has_failed)
        FAIL("out of memory");
    pfa_arena_free(&scratch);
    return report;
}

static void log_scan(const char *path, const struct profalloc_snapshot *snapshot, int process_id,
                     bool wants_brief_report)
{
    struct entry entry = { .note = { .peak_bytes = snapshot->scan->unreachable.bytes,
                                     .process_id = process_id,
                                     .event = RUN_EXITED } };
    char *name_path = new_text("/proc/%d/comm", process_id), *name = entry.note.process_name;
    int file = open(name_path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, name, PROCESS_NAME_CAPACITY - 1) > 0)
        name[strcspn(name, "\n")] = '\0';
    if (wants_brief_report)
        entry.text = format_in_memory(snapshot, pfa_format_brief_text, &entry.note.text_size);
    if (!append_to_log(path, &entry))
        TELL("cannot write to ", path, ": ", strerror(errno));
    free(entry.text);
    free(name_path);
}

/* With every signal blocked, a write to a socket is whole or has failed. */
static void relay_reports(int connection, const struct profalloc_snapshot *snapshot)
{
    bool is_heard = write(connection, "", 1) == 1;
    for (uint8_t format;
         is_heard && read(connection, &format, 1) == 1 && format < FORMAT_UNKNOWN;) {
        uint64_t size;
        char *report = format_in_memory(snapshot, function_of_format(format), &size);
        is_heard = write(connection, &size, sizeof size) == sizeof size &&
                   write(connection, report, size) == (ssize_t)size;
        free(report);
    }
}

static _Noreturn void scan_caller(int connection, const char *log, bool wants_brief_report)
{
    struct ucred caller;
    socklen_t size = sizeof caller;
    struct exit_scan_request request;
    struct scan_wishes wishes = { .at_exit = &request };
    struct arena arena = { 0 };
    /* The request follows the connection at once. After a long wait the id might be another's. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0 ||
        poll(&(struct pollfd){ .fd = connection, .events = POLLIN }, 1, REQUEST_MILLISECONDS) !=
            1 ||
        recv(connection, &request, sizeof request, MSG_DONTWAIT) != sizeof request)
        _exit(EXIT_FAILURE);
    const struct profalloc_snapshot *snapshot =
        take_scanned_source(new_text("%d", caller.pid), &arena, &wishes);
    log_scan(log, snapshot, caller.pid, wants_brief_report);
    relay_reports(connection, snapshot);
    _exit(EXIT_SUCCESS);
}

/* In a process that was just forked. */
static void end_with(int parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

static _Noreturn void serve_callers(int listener, const char *log, bool wants_brief_reports)
{
    /* Ctrl-C is for the program, which may then exit and be scanned. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (int connection, self = getpid();
         (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(connection)) {
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        if (fork() == 0) {
            end_with(self);
            close(listener);
            scan_caller(connection, log, wants_brief_reports);
        }
    }
    _exit(EXIT_FAILURE);
}

int start_scanner(struct workspace *workspace, bool wants_brief_reports)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    workspace->socket = new_text("%s" EXIT_SCAN_SUFFIX, workspace->log);
    /* Any user can list the names that sockets were bound to, and the log's is a secret. */
    char *public_name = new_text("%s/socket", workspace->folder);
    workspace->scan_log = new_text("%s.scans", workspace->log);
    bool fits = strlen(workspace->socket) < sizeof address.sun_path;
    strncpy(address.sun_path, public_name, sizeof address.sun_path - 1);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), self = getpid(), scanner = -1;
    errno = fits ? errno : ENAMETOOLONG;
    if (!fits || listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        rename(public_name, workspace->socket) != 0 || chmod(workspace->socket, SOCKET_MODE) != 0 ||
        listen(listener, SOMAXCONN) != 0 || (scanner = fork()) < 0) {
        int error = errno;
        remove_workspace(workspace);
        FAIL("cannot make a socket in ", workspace->folder, " for --leaks: ", strerror(error),
             "; set TMPDIR");
    }
    free(public_name);
    if (scanner == 0) {
        end_with(self);
        serve_callers(listener, workspace->scan_log, wants_brief_reports);
    }
    close(listener);
    return scanner;
}

void end_scanner(int scanner)
{
    kill(scanner, SIGKILL);
    waitpid(scanner, NULL, 0);
}
