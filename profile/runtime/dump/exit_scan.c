/* The process's end of the scan at exit. If the command goes away, the socket closes and the
 * process goes on. */
#include "profile/runtime/dump/exit_scan.h"

#include "alloc/base/os.h"
#include "profile/record/unwind/walk/walk.h"
#include "profile/support/options.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int connection;
static _Atomic int scanned_thread_id;

static bool receive(void *bytes, size_t size)
{
    while (size != 0) {
        ssize_t count = recv(connection, bytes, size, 0);
        if (count <= 0 && (count == 0 || errno != EINTR))
            return false;
        size -= (size_t)GREATER(count, 0);
        bytes = (char *)bytes + GREATER(count, 0);
    }
    return true;
}

/* The frames of exit and its handlers are no roots: their gaps still hold what main left there, and
 * one stale pointer can hide a whole list. */
static struct frame_state find_caller_of_exit(const void *handler_caller)
{
    enum { LONGEST_EXIT = 64 };
    uint64_t frames[2];
    struct frame_state state;
    struct trace trace = {
        .caller = (uintptr_t)handler_caller, .frames = frames, .capacity = 1, .beyond = &state
    };
    trace.caller = strip_code_address(trace.caller);
    bool is_in_exit =
        pfa_walk_fully(&trace) == WALK_TOO_DEEP && state.pc - (uintptr_t)exit <= LONGEST_EXIT;
    trace.capacity = is_in_exit ? 2 : 1;
    return pfa_walk_fully(&trace) == WALK_TOO_DEEP ? state : (struct frame_state){ 0 };
}

static bool ask_for_scan(const struct sockaddr_un *address, struct frame_state state)
{
    while (connect(connection, (const struct sockaddr *)address, sizeof *address) != 0) {
        if (errno != EINTR)
            return false;
    }
    /* The scanner is not an ancestor, which is all that Yama allows otherwise. */
    struct ucred command;
    socklen_t size = sizeof command;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &command, &size) == 0)
        prctl(PR_SET_PTRACER, (unsigned long)command.pid);
    char answer;
    return send(connection, &state, sizeof state, MSG_NOSIGNAL) > 0 &&
           receive(&answer, sizeof answer);
}

void pfa_exit_scan_begin(const void *handler_caller)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const char *log = pfa_options.run_log;
    if (!log || strlen(log) + sizeof EXIT_SCAN_SUFFIX > sizeof address.sun_path)
        return;
    stpcpy(stpcpy(address.sun_path, log), EXIT_SCAN_SUFFIX);
    if (access(address.sun_path, W_OK) != 0)
        return;
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (ask_for_scan(&address, find_caller_of_exit(handler_caller)))
        scanned_thread_id = pfa_os_thread_id();
}

bool pfa_exit_scan_is_done(void)
{
    return scanned_thread_id != 0 && scanned_thread_id == pfa_os_thread_id();
}

bool pfa_exit_scan_relay(struct writer *out, enum format format)
{
    char piece[KIB] = { (char)format };
    uint64_t left;
    if (!pfa_exit_scan_is_done() || send(connection, piece, 1, MSG_NOSIGNAL) != 1 ||
        !receive(&left, sizeof left))
        return false;
    for (size_t size; (size = LESSER(left, sizeof piece)) != 0 && receive(piece, size);
         left -= size)
        pfa_write_bytes(out, piece, size);
    if (left != 0 && out->error == 0)
        out->error = EIO;
    return true;
}
