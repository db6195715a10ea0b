/* The processes that /proc shows, and which of them a user means. */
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

/* ---- choice.c ----
 * The processes that a user means: by their ids, by their program's name, or by their ancestors.
 * Each list is of struct listed_process, oldest first. */

/* Between the ids in one word, as pidof and pgrep print them. */
#define ID_SEPARATORS ", \t\r\n"

bool is_list_of_ids(const char *word);

/* Those of a list of ids that still run. */
struct list look_up_ids(const char *ids, struct arena *arena);

/* Adds the processes that one word names, unless they are there already. A name stands for those
 * of the program's processes that are not known to lack profalloc; failing any, for the oldest.
 * Returns false if nothing has that name, and gives up on an id that no process has. */
bool choose_processes(const char *word, struct list *chosen, struct arena *arena);

/* The descendants of the chosen processes, without those themselves. */
struct list list_descendants(const struct list *chosen, struct arena *arena);
