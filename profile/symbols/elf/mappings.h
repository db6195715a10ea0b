/* The files that the process has mapped, as the kernel lists them. It takes no loader lock. */
#pragma once

#include "profile/support/arena.h"

struct file_mapping {
    uintptr_t start, end;
    uint64_t inode;
    const char *path;
};

/* Finds the lowest mapping that `matches`. Returns false if there is none, or no /proc. */
bool pfa_find_file_mapping(struct arena *arena,
                           bool (*matches)(const struct file_mapping *, const void *context),
                           const void *context, struct file_mapping *mapping);
