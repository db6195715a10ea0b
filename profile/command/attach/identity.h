/* Who another process is, by its folder in /proc: its ids on both sides of a container's wall, its
 * clock, and why it may not be read. */
#pragma once

#include "profile/command/saved/scanner.h"
#include "profile/support/collections.h"

struct identity {
    int folder; /* stays with the process, even if its id is given to another */
    int process_id;
    /* A thread that runs: once the main one has exited, it has no memory to read. */
    _Atomic int reader_id;
    uint64_t clock_offset; /* its monotonic clock less ours, modulo 2^64 */
    bool is_nested;        /* in a PID namespace of its own */
    struct map outer_ids;  /* of its threads, by their inner ones; filled when first needed */
};

/* The id may be that of any of its threads. */
bool identify(struct identity *identity, int id, struct problem *problem);

/* False if the process has exited. */
bool choose_running_thread(struct identity *identity);

int open_entry(const struct identity *identity, const char *name, int flags);

/* 0 if it has no such thread. */
int thread_id_outside(struct identity *identity, struct arena *arena, int inner_id);

/* Always returns false. */
bool explain_refusal(struct identity *identity, int error, struct problem *problem);
