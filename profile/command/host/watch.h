/* Follows one process so closely that, whenever it dies, the last reading is a recent one. A look
 * at its RSS takes a microsecond or two, and decides whether a reading is worth its milliseconds.
 * All watches belong to one thread. Times are those of pfa_os_time. */
#pragma once

#include "profile/command/host/facts.h"
#include "profile/command/host/process_list.h"

struct watch {
    struct listed_process process; /* its figures are those of the last look */
    uint64_t next_look;
    struct held_files files;

    int counters;           /* /proc/PID/statm */
    uint64_t rising_until;  /* it is looked at more often until then */
    uint64_t read_at;       /* 0 before the first reading */
    uint64_t paid_until;    /* when it will have earned the time that its readings took */
    uint64_t resident_then; /* at the last reading */
    uint64_t size_then, highest_resident;
    struct cgroup_memory cgroup;
    struct kill_counter *kills;
};

enum watch_news { WATCH_IS_QUIET, WATCH_IS_DUE, WATCH_HAS_ENDED };

void open_watch(struct watch *watch, const struct listed_process *process);
/* Also releases the files. */
void close_watch(struct watch *watch);

/* Call it at `next_look`, or sooner. */
enum watch_news look_at(struct watch *watch, uint64_t now);

/* Starts no symbolizer, since the process could die meanwhile: add_lines does that afterwards. The
 * snapshot's host is in the arena. Fails as read_heap does. */
const struct profalloc_snapshot *read_watched(struct watch *watch, struct arena *arena,
                                              struct problem *problem);

/* Returns early if a signal's handler has run. */
void sleep_until(uint64_t time);
