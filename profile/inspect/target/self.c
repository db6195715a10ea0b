/* The calling process as a target. */
#include "alloc/pages/segment.h"
#include "profile/inspect/target/target.h"
#include "profile/record/history.h"
#include "profile/support/parse.h"
#include "profile/support/writer.h"

#include <fcntl.h>
#include <unistd.h>

/* About as many cache misses as a processor overlaps. */
enum { PIECES_AHEAD = 8 };

typedef uint64_t __attribute__((may_alias)) any_word;

/* Other threads write while this copies, which callers find out by reading twice. It goes up a word
 * at a time, and each acquire pairs with the release by which a record is published. */
__attribute__((no_sanitize("thread"))) static void copy_own(struct piece piece)
{
    size_t at = 0;
    if ((piece.address | (uintptr_t)piece.buffer) % sizeof(any_word) == 0) {
#pragma GCC unroll 8
        for (; at + sizeof(any_word) <= piece.size; at += sizeof(any_word))
            *(any_word *)((char *)piece.buffer + at) =
                __atomic_load_n((const any_word *)(piece.address + at), __ATOMIC_ACQUIRE);
    }
    for (; at < piece.size; at++)
        ((char *)piece.buffer)[at] = __atomic_load_n((char *)piece.address + at, __ATOMIC_ACQUIRE);
}

static bool read_own(struct target *target, const struct piece *pieces, size_t count)
{
    (void)target;
    for (size_t i = 0; i < count; i++) {
        if (i + PIECES_AHEAD < count) {
            __builtin_prefetch((const void *)pieces[i + PIECES_AHEAD].address);
            __builtin_prefetch((const void *)(pieces[i + PIECES_AHEAD].address + CACHE_LINE));
        }
        copy_own(pieces[i]);
    }
    return true;
}

static size_t own_resident(struct target *target, uint64_t start, size_t size)
{
    (void)target;
    return pfa_os_resident_bytes((const void *)start, size);
}

static uint64_t own_time(struct target *target)
{
    (void)target;
    return pfa_os_time();
}

static int open_own_file(struct target *target, const char *path)
{
    (void)target;
    /* It may have been replaced by a pipe or a terminal. */
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* The files of /proc/self are the main thread's, and empty once it has exited. But only it has
 * these two folders. */
static int open_own_proc(struct target *target, const char *name)
{
    char path[128] = "";
    struct writer out = { .buffer = path, .capacity = sizeof path - 1 };
    bool is_of_process = starts_with(name, "task/") || starts_with(name, "map_files/");
    write_text(&out, is_of_process ? "/proc/self/" : "/proc/thread-self/");
    write_text(&out, name);
    return open_own_file(target, path);
}

static enum thread_news ask_own_thread(struct target *target, int system_id, char *name)
{
    if (pfa_target_thread_name(target, system_id, name))
        return THREAD_IS_NAMED;
    return pfa_os_thread_is_gone(target->process_id, system_id) ? THREAD_IS_GONE
                                                                : THREAD_IS_UNKNOWN;
}

static void hold_own(enum hold_kind what, bool is_held)
{
    if (what == HOLD_HISTORY)
        (is_held ? pfa_reading_begin : pfa_reading_end)();
    else
        (is_held ? lock_acquire : lock_release)(&pfa_segments.lock);
}

void pfa_open_self(struct target *target)
{
    *target = (struct target){
        .kind = TARGET_SELF,
        .process_id = getpid(),
        .root = pfa_root,
        .read = read_own,
        .resident = own_resident,
        .now = own_time,
        .open_file = open_own_file,
        .open_proc = open_own_proc,
        .mappings = pfa_target_list_mappings,
        .ask_thread = ask_own_thread,
        .hold = hold_own,
    };
    pfa_describe(&target->description);
}
