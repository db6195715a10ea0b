/* profalloc run: preloads the library under a command, and says what came of it. */
#pragma once

#include "profile/command/command.h"
#include "profile/command/workspace.h"
#include "profile/runtime/options/outputs.h"

#include <limits.h>
#include <sys/stat.h>

/* Takes the whole command line, and also answers --help and --version. */
_Noreturn void run_action(int count, char **arguments);

/* ---- run_summary.c ----
 * Tells the user on stderr what a run produced. */

/* The brief reports of the command's own process and of any descendant that peaked higher than all
 * others, then the processes with the highest peaks. Prints nothing if there is no brief report. */
void print_brief_reports(const struct log *log, int first_process_id);

/* From the log of scans: the brief reports of the command's own process and of the descendant that
 * leaked most, then how much each process leaked. `log` tells whether one went unscanned. */
void print_scans(const struct log *scans, const struct log *log, int first_process_id);

void print_written_files(const struct log *log);

/* Names the processes in which a guard found a fault, and returns whether there is one. Before
 * that, it prints a few of their reports that the functions above have not shown. */
bool print_faults(const struct log *log, const struct log *reports);

/* ---- child.c ----
 * Runs the user's command, and stands in for it towards signals and the exit status. */

/* Returns with every signal blocked. The result is false if the command could not be started,
 * which has then been explained. */
bool run_child(const struct request *request, const struct workspace *workspace,
               struct ending *ending);

/* Exits with the same status, or dies of the same signal. */
_Noreturn void end_as_child_did(const struct ending *ending);

/* ---- diagnosis.c ----
 * Says why the command's own process left no profile at its end. */

/* The file that runs when a program is started by this name, from malloc. */
char *executable_of(const char *program);

/* Prints nothing if the process ran its exit handlers: then it has spoken for itself. */
void explain_missing_profile(const char *program, const struct ending *ending,
                             const struct log *log);

/* Names the last descendant that had a malloc of its own. */
void tell_of_unseen_children(const struct log *log, int first_process_id);

/* ---- go_peak.c ----
 * Go ends by a bare system call, so the library never gets to write a report at its exit. `run` has
 * such a program keep a file of its peak, and reports that. */

/* Adds the setting to the request, and returns the file's folder. NULL if the program is not Go's,
 * or the user has chosen when it reports. */
char *keep_peak_of_go(struct request *request, const struct workspace *workspace);

/* Writes the peak where the report at exit would have gone, if there was none, and removes the
 * folder. Returns whether it wrote. */
bool report_peak_of_go(char *folder, const struct request *request, const struct log *log,
                       int process_id);

/* ---- promised.c ----
 * Sees that a run wrote the reports that were asked for, and that no older file poses as one. It
 * goes by the files, since a disk that is full takes no entry in the log either. */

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
