/* A saved profile as a source of snapshots. */
#pragma once

#include "profile/command/saved/reader.h"

/* The path may name a pipe, and - is stdin. Returns as read_profile does. */
const struct profalloc_snapshot *load_saved_profile(const char *path, struct arena *arena,
                                                    struct problem *problem);

/* A file's text in UTF-8, terminated, for the caller to free; or NULL with errno. "-" is stdin. A
 * UTF-8 byte order mark stays. */
char *read_text_file(const char *path, size_t *size);
