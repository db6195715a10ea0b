/* Where a report goes: a file that appears whole or not at all, or else a pipe or a device. */
#pragma once

#include "alloc/base/base.h"

#include <limits.h>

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
