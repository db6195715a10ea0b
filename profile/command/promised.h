/* Sees that a run wrote the reports that were asked for, and that no older file poses as one. It
 * goes by the files, since a disk that is full takes no entry in the log either. */
#pragma once

#include "profile/command/log.h"
#include "profile/runtime/options/outputs.h"

#include <limits.h>
#include <sys/stat.h>

struct promised_files {
    struct promised_file {
        char path[PATH_MAX];
        struct stat before; /* zeroed if there was no file */
    } items[MOST_OUTPUTS];
    size_t count;
};

/* In the process that is about to run the command, once its environment is set. */
void note_promised_files(struct promised_files *promised);

/* Removes each file that the run should have replaced and did not. False if a report is missing,
 * which has then been said. */
bool has_kept_promises(const struct promised_files *promised, const struct log *log,
                       int process_id);
