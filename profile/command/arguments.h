/* Reads the command line. */
#pragma once

#include "profile/command/command.h"

/* Does not return after --help, --version or a mistake. */
struct request read_arguments(int count, char **arguments);

_Noreturn void print_and_exit(const char *text);
