/* What a run needs on disk: the library, and a temporary folder with the log. */
#pragma once

#include "profile/runtime/triggers/run_log.h"

struct workspace {
    char *folder;
    char *log;
    char *library; /* a path that LD_PRELOAD can hold */
    char *link;    /* to the library, if its own path would not do; otherwise NULL */
    /* Both NULL without --leaks. */
    char *socket, *scan_log;
};

struct workspace create_workspace(void);
void remove_workspace(const struct workspace *workspace);

/* ---- log.c ----
 * What the processes of a run wrote in its log. */

struct entry {
    struct run_note note;
    char *text;
};

struct log {
    struct entry *entries; /* the latest first */
    size_t count;
};

/* What cannot be read counts as not written. */
struct log read_log(const char *path);

/* Makes the file if there is none. Returns false with errno. */
bool append_to_log(const char *path, const struct entry *entry);

/* The latest such entry, or NULL. */
const struct entry *find_entry(const struct log *log, int process_id, enum run_event event);
