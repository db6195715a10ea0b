/* The processes that /proc shows. */
#pragma once

#include "profile/support/collections.h"

enum { PROGRAM_NAME_CAPACITY = 64 };

struct listed_process {
    int id, parent_id;
    uint64_t start;          /* in clock ticks since boot; with the id, it tells processes apart */
    uint64_t size, resident; /* in bytes: its address space, and what of that is in memory */
    uint64_t stack_start;    /* an exec moves it */
    bool is_only_fork;       /* it has not called exec since */
    char name[16];
};

/* Unlike the id, never that of another process. */
static inline uint64_t identity_of(const struct listed_process *listed)
{
    return listed->start << 32 | (uint32_t)listed->id;
}

/* False if there is no such process. One counts as ended once it has given up its memory, which
 * may be long before its parent can reap it. */
bool look_up_process(int id, struct listed_process *process);

/* Brings the figures and the name up to date. False, with no change, if the process has ended. */
bool look_up_again(struct listed_process *process);

/* Calls `visit` with the id of each process but the caller. */
void visit_process_ids(void (*visit)(int id, void *context), void *context);

/* All but the kernel's and the caller, oldest first, and so each after its parent. */
struct list list_processes(struct arena *arena);

/* Reads a short file of the process's folder, and terminates it. Returns its size, or 0. */
size_t read_process_file(int id, const char *name, char *text, size_t capacity);

/* The kernel's name for the process, which it cuts at 15 bytes, made whole from the command. It
 * never has a part of an argument. If the kernel's is empty, the command alone gives it. */
void name_program(const char *kernel_name, const char *command, char name[PROGRAM_NAME_CAPACITY]);
