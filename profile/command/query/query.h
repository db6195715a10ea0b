/* The actions that look at a snapshot: where it comes from, and where it goes. */
#pragma once

#include "profalloc.h"
#include "profile/command/command.h"
#include "profile/command/host/facts.h"
#include "profile/command/host/process_list.h"
#include "profile/report/formats.h"
#include "profile/support/arena.h"

#include <getopt.h>

/* As diff and grep have them: 1 is an answer, and 2 is trouble. */
enum { EXIT_OVER_BUDGET = 1, EXIT_CANNOT_TELL = 2 };

#define GIVE_UP(...) (TELL(__VA_ARGS__), exit(EXIT_CANNOT_TELL))

/* The snapshot of what an argument names, which for a list of ids is their sum. Gives up if there
 * is none. */
const struct profalloc_snapshot *take_source(const char *argument, struct arena *arena);

struct syntax {
    const char *help;
    const char *short_flags; /* for getopt, starting with "-:h" */
    const struct option *flags;
    void (*take_flag)(int flag, const char *value, void *context);
};

/* Returns the other words, which may stand anywhere among the flags, in an array from malloc that
 * ends with NULL. Does not return after --help or a mistake. */
const char **read_words_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context);

/* The same, for words that name one source. Several processes, by their ids or their programs'
 * names, become one list of ids with spaces between them. */
const char *read_source_and_flags(int count, char **arguments, const struct syntax *syntax,
                                  void *context);

/* Gives up if the flag has a value already. */
void set_once(const char **setting, const char *flag, const char *value);

/* ---- processes.c ----
 * Reports on running processes: the sum of several, and the descendants that a report leaves
 * out. */

/* A listed process's snapshot, with its lines and its cgroup. NULL with a problem. */
const struct profalloc_snapshot *read_listed(const struct listed_process *process,
                                             struct arena *arena, struct problem *problem);

/* Replaces each forked worker's snapshot by one without what it inherited, if its parent is there
 * too. The two lists run side by side, oldest first. */
void leave_out_inherited(const struct list *processes, struct list *snapshots, struct arena *arena);

/* Of one snapshot or more. A sum has the table of its processes, and their cgroup if they share
 * one. */
const struct profalloc_snapshot *sum_processes(const struct list *snapshots, struct arena *arena);

/* Rows for the descendants of a source that is a process; for any other, none. */
struct list read_descendants(const char *source, struct arena *arena);

/* Lists them in the snapshot if they hold more than it does. `earlier` is as of its mark. */
void add_descendants(const struct profalloc_snapshot *snapshot, const char *source,
                     const struct list *earlier, struct arena *arena);

/* ---- period.c ----
 * report --for: watches processes for a time, and so has their growth even if they die. */

/* Of one process. */
struct period_readings {
    const struct profalloc_snapshot *first;
    const struct profalloc_snapshot *last; /* before it ended; NULL if it still runs */
    const struct listed_process *process;
};

/* The value of --for, in nanoseconds. Gives up on a bad one. */
uint64_t parse_period(const char *argument);

/* `source` is a list of ids. Returns when the time is up, all have ended, or on Ctrl-C, with an
 * item for each. */
struct period_readings *watch_period(const char *source, uint64_t nanoseconds, size_t *count,
                                     struct arena *arena);

/* ---- output.c ----
 * Writes a snapshot where -o says. Each function gives up if it cannot. */

/* Adds the value of one -o to a list of patterns, which starts as NULL. */
void add_output(const char **list, const char *argument);

/* `inputs` ends with NULL, and names the files that must not be replaced. */
void write_outputs(const struct profalloc_snapshot *snapshot, const char *list,
                   const char *const *inputs);

void print_format(const struct profalloc_snapshot *snapshot, format_function *format,
                  int descriptor);

/* On stdout. The commands that it offers next are for `source`. */
void print_short_report(const struct profalloc_snapshot *snapshot, const char *source);
