/* Another process as a target. It is only read: never stopped, written to or made to run code. */
#include "alloc/base/bitmap.h"
#include "alloc/base/os.h"
#include "profile/command/attach/identity.h"
#include "profile/command/attach/outside_target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PIECES_AT_A_TIME = 512,
    WINDOW_PAGES = 512,
    /* Of windows, so 8 TiB in pages of 4 KiB. What is asked after that is not resident. */
    MOST_WINDOW_VISITS = 1 << 22,
};

struct process {
    struct outside_target outside;
    struct identity identity;
    /* Both belong to the address space as it was opened, and read as empty once that has gone.
     * Only the process's user and root may open the second. */
    int maps, page_map;
    struct map windows; /* bitmaps of the pages that are present */
    size_t window_visits;
};

static struct process *process_of(struct target *target)
{
    return (struct process *)target;
}

static bool read_process(struct target *target, const struct piece *pieces, size_t count)
{
    struct iovec local[PIECES_AT_A_TIME], remote[PIECES_AT_A_TIME];
    for (size_t taken; count != 0; pieces += taken, count -= taken) {
        size_t total = 0, runs = 0;
        for (taken = 0; taken < LESSER(count, PIECES_AT_A_TIME); taken++) {
            struct piece piece = pieces[taken];
            local[taken] = (struct iovec){ piece.buffer, piece.size };
            /* The kernel looks up the pages of each remote range anew. */
            if (taken == 0 || pieces[taken - 1].address + pieces[taken - 1].size != piece.address)
                remote[runs++] = (struct iovec){ (void *)piece.address, 0 };
            remote[runs - 1].iov_len += piece.size;
            total += piece.size;
        }
        struct identity *identity = &process_of(target)->identity;
        ssize_t got = process_vm_readv(identity->reader_id, local, taken, remote, runs, 0);
        if (got < 0 && errno == ESRCH && choose_running_thread(identity))
            got = process_vm_readv(identity->reader_id, local, taken, remote, runs, 0);
        if (got != (ssize_t)total)
            return false;
    }
    return true;
}

/* Gives the page map's top bit by a call that CAP_SYS_PTRACE is enough for. Without nodes to move
 * to, move_pages only says where each page is. Where it is refused, all count as present. */
static ssize_t ask_for_nodes(struct process *process, uint64_t first_page,
                             uint64_t entries[WINDOW_PAGES])
{
    int nodes[WINDOW_PAGES] = { 0 };
    for (size_t i = 0; i < WINDOW_PAGES; i++)
        entries[i] = (first_page + i) * pfa_os_page_size();
    syscall(SYS_move_pages, process->identity.reader_id, (long)WINDOW_PAGES, entries, NULL, nodes,
            0);
    for (size_t i = 0; i < WINDOW_PAGES; i++)
        entries[i] = (uint64_t)(nodes[i] >= 0) << 63;
    return WINDOW_PAGES * sizeof *entries;
}

static const uint64_t *window_at(struct process *process, uint64_t number)
{
    struct arena *arena = &process->outside.target.arena;
    uint64_t *present = pfa_map_get(&process->windows, number), entries[WINDOW_PAGES];
    if (present || !(present = ARENA_NEW(arena, uint64_t, WINDOW_PAGES / WORD_BITS)))
        return present;
    ssize_t got = process->page_map >= 0 ? pread(process->page_map, entries, sizeof entries,
                                                 (off_t)(number * sizeof entries))
                                         : ask_for_nodes(process, number * WINDOW_PAGES, entries);
    for (size_t i = 0; got > 0 && i < (size_t)got / sizeof *entries; i++)
        present[i / WORD_BITS] |= entries[i] >> 63 << i % WORD_BITS;
    pfa_map_put(arena, &process->windows, number, present);
    return present;
}

static size_t resident_in_process(struct target *target, uint64_t start, size_t size)
{
    struct process *process = process_of(target);
    size_t page = pfa_os_page_size(), window_size = WINDOW_PAGES * page, resident = 0;
    for (uint64_t at = start, end = start + size, stop; at < end; at = stop) {
        uint64_t base = align_down(at, window_size);
        stop = LESSER(end - base, window_size) + base;
        process->window_visits += stop != end;
        if (stop != end && process->window_visits > MOST_WINDOW_VISITS)
            break;
        const uint64_t *present = window_at(process, at / window_size);
        if (!present)
            break;
        size_t first = (at - base) / page, last = (stop - 1 - base) / page;
        resident += bitmap_count(present, first, last + 1) * page;
        resident -= bitmap_get(present, first) ? at % page : 0;
        resident -= bitmap_get(present, last) ? -stop % page : 0;
    }
    return resident;
}

static uint64_t time_in_process(struct target *target)
{
    return pfa_os_time() + process_of(target)->identity.clock_offset;
}

int open_process_entry(struct target *process, const char *name, int flags)
{
    struct identity *identity = &process_of(process)->identity;
    int descriptor = open_entry(identity, name, flags);
    if (descriptor < 0 && (errno == ENOENT || errno == ESRCH) && !strchr(name, '/') &&
        choose_running_thread(identity))
        descriptor = open_entry(identity, name, flags);
    return descriptor;
}

static int open_in_proc(struct target *target, const char *name)
{
    return reopen_if_regular(open_process_entry(target, name, O_PATH));
}

/* With openat2 a symbolic link in a container stays in it. Kernels before 5.6 lack the call, and
 * glibc 2.28 its number. */
static int open_in_process(struct target *target, const char *path)
{
    enum { OPENAT2 = 437, RESOLVE_WITHOUT_MAGIC = 0x02, RESOLVE_WITHIN_ROOT = 0x10 };
    const uint64_t how[] = { O_PATH | O_CLOEXEC, 0, RESOLVE_WITHOUT_MAGIC | RESOLVE_WITHIN_ROOT };
    int root = open_process_entry(target, "root", O_PATH);
    if (root < 0)
        return -1;
    int descriptor = (int)syscall(OPENAT2, root, path, how, sizeof how);
    if (descriptor < 0 && errno == ENOSYS)
        descriptor = openat(root, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
    close(root);
    return reopen_if_regular(descriptor);
}

static enum thread_news ask_thread_of_process(struct target *target, int system_id, char *name)
{
    int thread_id = thread_id_outside(&process_of(target)->identity, &target->arena, system_id);
    return thread_id != 0 && pfa_target_thread_name(target, thread_id, name) ? THREAD_IS_NAMED
                                                                             : THREAD_IS_GONE;
}

static const char *find_change(struct outside_target *outside)
{
    struct process *process = (struct process *)outside;
    char byte;
    ssize_t got = pread(process->maps, &byte, 1, 0);
    /* The read fails if just the thread through which the file was opened has ended. */
    if (got > 0 ||
        (got < 0 && target_read(&outside->target, (uintptr_t)outside->target.root.slabs, &byte, 1)))
        return NULL;
    return choose_running_thread(&process->identity)
               ? "it started another program while it was being read; ask again"
               : "it exited while it was being read; for a report at exit, start it with "
                 "PROFALLOC_OUTPUT=FILE";
}

static void close_process(struct outside_target *outside)
{
    struct process *process = (struct process *)outside;
    const int descriptors[] = { process->maps, process->page_map, process->identity.folder };
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
}

static bool attach(struct process *process, int process_id, struct problem *problem)
{
    struct target *target = &process->outside.target;
    if (!identify(&process->identity, process_id, problem))
        return false;
    target->process_id = process->identity.process_id;
    process->maps = open_entry(&process->identity, "maps", O_RDONLY);
    char byte;
    if (process->maps < 0 || (!target_read(target, 0, &byte, 1) && errno != EFAULT))
        return explain_refusal(&process->identity, errno, problem);
    process->page_map = open_entry(&process->identity, "pagemap", O_RDONLY);
    if (find_root(target, problem))
        return true;
    int error = errno;
    const char *change = find_change(&process->outside);
    errno = error;
    return change && fail_with(problem, ESRCH, "%s", change);
}

struct target *open_process(int process_id, struct problem *problem)
{
    struct process *process = malloc(sizeof *process);
    if (!process) {
        fail_with(problem, ENOMEM, "out of memory");
        return NULL;
    }
    *process = (struct process){
        .outside.target = { .kind = TARGET_PROCESS,
                            .read = read_process,
                            .resident = resident_in_process,
                            .now = time_in_process,
                            .open_file = open_in_process,
                            .open_proc = open_in_proc,
                            .mappings = pfa_target_list_mappings,
                            .ask_thread = ask_thread_of_process },
        .outside.find_change = find_change,
        .outside.close = close_process,
        .identity.folder = -1,
        .maps = -1,
        .page_map = -1,
    };
    if (attach(process, process_id, problem))
        return &process->outside.target;
    close_target(&process->outside.target);
    return NULL;
}
