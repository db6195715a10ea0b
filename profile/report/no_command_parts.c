/* Alone in its file, so that the linker leaves it out of a program that has the real ones. */
#include "profile/report/command_parts.h"

const struct command_parts pfa_command_parts = { 0 };
