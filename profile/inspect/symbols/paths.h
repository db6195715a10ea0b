/* Builds and tidies paths. Each result is in the arena, or NULL for want of memory. */
#pragma once

#include "profile/support/arena.h"

/* `parts` ends with NULL. */
char *pfa_join(struct arena *arena, const char *const *parts);
#define JOINED(arena, ...) pfa_join(arena, (const char *const[]){ __VA_ARGS__, NULL })

/* Where an open file is. Also NULL if the kernel does not say. */
char *pfa_path_of_descriptor(struct arena *arena, int descriptor);

/* A source file's path from debug information, without its "." and ".." steps. */
const char *pfa_tidy_path(struct arena *arena, const char *path);

/* The end of `path` that is relative to `folder`, or all of it if it lies elsewhere. */
const char *pfa_path_within(const char *path, const char *folder);
