/* The processes that a user means: by their ids, by their program's name, or by their ancestors.
 * Each list is of struct listed_process, oldest first. */
#pragma once

#include "profile/command/host/process_list.h"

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
