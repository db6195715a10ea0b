/* What the parts of the profalloc command share. It runs on libc's malloc and stdio. */
#pragma once

#include "profile/runtime/options/settings.h"
#include "profile/support/writer.h"

#include <stdlib.h>
#include <unistd.h>

/* As env and timeout have them, so that they are told from most programs' own. */
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

/* Of a run in which a guard found one, as AddressSanitizer has it. */
enum { EXIT_FAULT = 1 };

#define TELL(...) COMPLAIN(STDERR_FILENO, __VA_ARGS__)
#define FAIL(...) (TELL(__VA_ARGS__), exit(failure_status))

/* 2, as the actions that read have it; `run` sets its own. */
extern int failure_status;

/* What the user asked for. */
struct request {
    const char *values[PUBLIC_SETTING_COUNT]; /* valid, or NULL where there was no flag */
    bool scans_at_exit;
    char **command;
};

/* What became of the command's process. */
struct ending {
    int process_id;
    int status; /* as waitpid gives it */
    const struct promised_files *promised;
};

/* Both end the command if there is no memory. */
void *checked(void *allocation);
__attribute__((format(printf, 1, 2))) char *new_text(const char *format, ...);

static inline bool is_output_setting(enum setting_id id)
{
    return id == SETTING_OUTPUT || id == SETTING_PEAK_OUTPUT;
}

/* The actions besides `run`. arguments[0] is the action's name, and the result the exit status. */
int report_action(int count, char **arguments);
int check_action(int count, char **arguments);
int serve_action(int count, char **arguments);
int top_action(int count, char **arguments);

/* ---- arguments.c ----
 * Reads the command line. */

/* Does not return after --help, --version or a mistake. */
struct request read_arguments(int count, char **arguments);

_Noreturn void print_and_exit(const char *text);
