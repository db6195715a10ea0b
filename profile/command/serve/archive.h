/* The folder of --save, which is kept within a bound. Any thread may call these. */
#pragma once

#include "profalloc.h"
#include "profile/command/serve/served.h"
#include "profile/support/collections.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { MOST_SAVED_FILES = 4096 };
#define DEFAULT_SAVE_LIMIT (256 * (uint64_t)MIB)

/* When the folder is full, files go in this order, and the oldest of a kind first. But kills
 * that take more than half of it go before the running, whose files are those of the next kill. */
enum saved_kind {
    SAVED_ENDED,
    SAVED_RUNNING,
    SAVED_KILLED,
};

enum saved_moment { SAVED_LATEST, SAVED_PEAK, SAVED_MOMENTS };

/* Makes the folder if need be, and takes stock of what an earlier server left. Gives up if it
 * cannot be written, or another server uses it. */
void open_archive(const char *folder, uint64_t limit);

/* What a process's files begin with: "nginx.1234.20260131T042351Z". The caller frees it. */
char *saved_stem(const char *program, const struct profalloc_snapshot *snapshot);

/* FOLDER/STEM.latest.json, or FOLDER/STEM.killed.peak.json. The caller frees it. */
char *saved_path(const char *stem, enum saved_kind kind, enum saved_moment moment);

/* Writes the file whole or not at all, and removes others as needed. A failure that lasts is told
 * once. From now until close_saved, `*is_missing`, if given, says whether there is no such file. */
bool save_profile(const struct profalloc_snapshot *snapshot, const char *stem, enum saved_kind kind,
                  enum saved_moment moment, atomic_bool *is_missing);

/* NULL unless a regular file of our own user has that name, and holds a profile. */
const struct profalloc_snapshot *load_profile(const char *stem, enum saved_kind kind,
                                              enum saved_moment moment, struct arena *arena);

/* Gives the files of a process that was running their final kind, and so their final names. */
void close_saved(const char *stem, enum saved_kind kind);

/* ---- keeper.c ----
 * For --save: a thread that finds the processes, watches them and saves their profiles. It shares
 * nothing with the answers, so no scrape delays it. */

/* The archive is open. It follows the named processes and their descendants, or all. */
void start_keeper(const struct processes *processes);

/* Returns when the thread has handed over every process that has ended by now. */
void stop_keeper(void);
