/* A saved profile as a source of snapshots. */
#pragma once

#include "profalloc.h"
#include "profile/command/saved/scanner.h"
#include "profile/report/json_members.h"

/* The path may name a pipe, and - is stdin. Returns as read_profile does. */
const struct profalloc_snapshot *load_saved_profile(const char *path, struct arena *arena,
                                                    struct problem *problem);

/* A file's text in UTF-8, terminated, for the caller to free; or NULL with errno. "-" is stdin. A
 * UTF-8 byte order mark stays. */
char *read_text_file(const char *path, size_t *size);

/* ---- consistency.c ----
 * What the formats rely on in a snapshot, beyond the type and range of each field. */

/* Sets the fields that no member gives. */
void complete_profile(struct saved_profile *profile);

/* Says what is wrong with a profile that was read from `source_size` bytes, or returns NULL. */
const char *find_inconsistency(const struct saved_profile *profile, size_t source_size);

/* ---- reader.c ----
 * Makes a snapshot of a saved JSON profile, which may have come from anyone. */

/* A zero follows the `size` bytes. The snapshot lives in the arena, and is safe to give to any
 * format. On failure returns NULL, and the problem names the cause and the way out. */
const struct profalloc_snapshot *read_profile(const char *bytes, size_t size, struct arena *arena,
                                              struct problem *problem);
