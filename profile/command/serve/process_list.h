/* The processes that /proc shows. */
#pragma once

#include "profile/support/collections.h"

struct listed_process {
    int id, parent_id;
    uint64_t start;    /* in clock ticks since boot; with the id, it tells processes apart */
    bool is_only_fork; /* it has not called exec since */
    char name[16];
};

/* False if there is no such process, or only its exit status is left. */
bool look_up_process(int id, struct listed_process *process);

/* All but the kernel's and the caller, oldest first. */
struct list list_processes(struct arena *arena);
