/* A page of a shared mapping keeps its pointers when it leaves the page map, as it does in a forked
 * child and when it is written back. To read every page would fill the holes, at the cost of the
 * process, so the file is asked where its data is. */
#pragma once

#include "profile/command/scan/process/pointers.h"

/* Searches that data, and takes its size from the budget. Does nothing and returns false if the
 * file cannot be opened, or has more. */
bool search_shared_file(struct pointer_search *search, const struct area_part *part, uint64_t base,
                        uint64_t *budget);
