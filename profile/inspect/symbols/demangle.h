/* Turns linkers' symbols into the names that programmers wrote. */
#pragma once

#include "profile/inspect/symbols/place.h"
#include "profile/inspect/symbols/tools/tool.h"

/* Sets the value of each symbol that has none and reads better another way. May use the heap. */
void pfa_demangle_symbols(struct names *names, bool may_start_processes);

/* A last resort that the command sets, for a machine without c++filt. It answers as that does: a
 * line for each line of the input. NULL if it cannot. */
extern INTERNAL char *(*pfa_spare_demangler)(struct arena *arena, const struct tool_run *run);
