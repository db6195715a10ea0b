/* What the targets that lie outside the command have in common. */
#pragma once

#include "profile/command/attach/open.h"
#include "profile/record/description.h"

struct outside_target {
    struct target target;
    /* NULL, or why what was read cannot be trusted. */
    const char *(*find_change)(struct outside_target *outside);
    void (*close)(struct outside_target *outside);
};

/* Sets the problem and errno, and returns false. */
__attribute__((format(printf, 3, 4))) bool fail_with(struct problem *problem, int error,
                                                     const char *format, ...);

/* Fills in the target's root, from the first module that has one in use. */
bool find_root(struct target *target, struct problem *problem);

/* Marks the snapshot if the program's blocks come from another allocator. */
void note_other_malloc(struct target *target, const struct profalloc_snapshot *snapshot);

/* Opens a descriptor's file for reading if it is a regular one, and closes the descriptor. Merely
 * opening a device can have effects, so paths from a target are first opened with O_PATH. */
int reopen_if_regular(int descriptor);

/* ---- first_layout.c ----
 * The records of version 1, which release 1.0.0 wrote, do not describe themselves. */

/* What that release has in its root's `layout`. Builds before it have other sums. */
#define FIRST_LAYOUT 0x8b300285

extern const struct description first_description;
