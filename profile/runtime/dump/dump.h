/* A report of the calling process: its snapshot, written in one format to one place. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/runtime/options/outputs.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* ---- own_snapshot.c ----
 * The snapshot of the calling process. */

/* A snapshot taken at the peak counts it more closely than the threads have reported it. */
extern INTERNAL _Atomic uint64_t pfa_last_reported_peak;

/* As pfa_snapshot_of, and says once if the program's blocks come from another malloc. */
const struct profalloc_snapshot *pfa_own_snapshot_with(const struct snapshot_wishes *wishes);

static inline const struct profalloc_snapshot *pfa_own_snapshot(enum snapshot_scope scope)
{
    return pfa_own_snapshot_with(&(struct snapshot_wishes){ .scope = scope });
}

/* ---- dump.c ----
 * Writes a snapshot in one of the formats. Call between pfa_report_begin and pfa_report_end. Both
 * return 0 or an errno. */

int pfa_dump_to_descriptor(const struct profalloc_snapshot *snapshot, enum format format,
                           int descriptor);
int pfa_dump_to_path(const struct profalloc_snapshot *snapshot, enum format format,
                     const char *path);

/* ---- destination.c ----
 * Where a report goes: a file that appears whole or not at all, or else a pipe or a device. */

enum destination_kind {
    DESTINATION_BORROWED, /* the program's own stdout or stderr */
    DESTINATION_STREAM,   /* a FIFO or a device, written in place */
    DESTINATION_UNNAMED,  /* a file with no name until it is whole, so SIGKILL leaves nothing */
    DESTINATION_NAMED,    /* a hidden temporary file, where the file system has no unnamed ones */
};

/* Too large for a small stack. */
struct destination {
    enum destination_kind kind;
    int descriptor;
    char path[PATH_MAX]; /* with symbolic links followed */
    char temporary[PATH_MAX];
};

/* Returns 0, after which the destination must be closed, or an errno. */
int pfa_destination_open(struct destination *destination, const char *path);

/* Puts the file in place if `error` is 0, and otherwise drops it. Returns the first errno, or 0. */
int pfa_destination_close(struct destination *destination, int error);

/* Tells whether two names or descriptors lead to the same file. */

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool is_open_on(int descriptor, const struct stat *file)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && is_same_file(&status, file);
}
