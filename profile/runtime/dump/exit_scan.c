/* The process's end of the scan at exit. If the command goes away, the socket closes and the
 * process goes on. */
#include "profile/runtime/dump/exit_scan.h"

#include "alloc/base/os.h"
#include "alloc/heap/chunk_walker.h"
#include "alloc/heap/registry.h"
#include "profile/record/root.h"
#include "profile/record/unwind/walk/walk.h"
#include "profile/support/options.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Written while the process has one thread, and then by the one that exits. */
static struct exit_scan_request request;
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

/* False in a run without --leaks. */
static bool find_scanner(struct sockaddr_un *address)
{
    const char *log = pfa_options.run_log;
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    if (!log || strlen(log) + sizeof EXIT_SCAN_SUFFIX > sizeof address->sun_path)
        return false;
    stpcpy(stpcpy(address->sun_path, log), EXIT_SCAN_SUFFIX);
    return access(address->sun_path, W_OK) == 0;
}

struct inherited_list {
    void **chunks;
    size_t count, capacity;
};

static int list_chunks(const struct slab_view *view, void *context)
{
    struct inherited_list *list = context;
    for (size_t i = 0; (i = next_chunk(view, view->live, i)) < view->capacity; i++, list->count++) {
        if (list->count < list->capacity)
            list->chunks[list->count] = view->start + i * view->chunk_size;
    }
    return 0;
}

static void list_inherited_chunks(void)
{
    static uint64_t known_losses;
    static size_t mapped_size;
    if (pfa_root.threads_lost_in_forks == known_losses)
        return;
    known_losses = pfa_root.threads_lost_in_forks;
    if (request.inherited_start != 0)
        pfa_os_unmap((void *)request.inherited_start, mapped_size);
    struct inherited_list counted = { 0 };
    pfa_walk_slabs(WALK_ALL_CHUNKS, list_chunks, &counted);
    mapped_size = align_up(counted.count * sizeof(void *) + 1, pfa_os_page_size());
    struct inherited_list list = { .chunks = pfa_os_map(mapped_size, pfa_os_page_size()) };
    list.capacity = list.chunks ? counted.count : 0;
    pfa_walk_slabs(WALK_ALL_CHUNKS, list_chunks, &list);
    request.inherited_start = (uintptr_t)list.chunks;
    request.inherited_end = request.inherited_start + list.capacity * sizeof(void *);
}

void pfa_exit_scan_start(void)
{
    struct sockaddr_un address;
    if (!find_scanner(&address))
        return;
    pfa_prepare_heap_for_scan();
    request.is_heap_prepared = true;
    pthread_atfork(NULL, NULL, list_inherited_chunks);
}

static bool ask_for_scan(const struct sockaddr_un *address)
{
    while (connect(connection, (const struct sockaddr *)address, sizeof *address) != 0) {
        if (errno != EINTR)
            return false;
    }
    struct ucred command;
    socklen_t size = sizeof command;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &command, &size) != 0)
        return false;
    /* The scanner is not an ancestor, which is all that Yama allows otherwise. */
    prctl(PR_SET_PTRACER, (unsigned long)command.pid);
    /* This opens the process to its user, so only if that is who asked for the scan. */
    bool is_opened = prctl(PR_GET_DUMPABLE) != 1 && command.uid == geteuid();
    if (is_opened)
        prctl(PR_SET_DUMPABLE, 1UL);
    char answer;
    bool is_scanned = send(connection, &request, sizeof request, MSG_NOSIGNAL) > 0 &&
                      receive(&answer, sizeof answer);
    if (is_opened)
        prctl(PR_SET_DUMPABLE, 0UL);
    return is_scanned;
}

void pfa_exit_scan_begin(const void *handler_caller)
{
    struct sockaddr_un address;
    if (!find_scanner(&address))
        return;
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    request.exit_caller = find_caller_of_exit(handler_caller);
    if (ask_for_scan(&address))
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
