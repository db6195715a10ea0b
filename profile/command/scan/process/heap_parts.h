/* Searches the heap in several threads, which shortens the time for which the process waits. */
#pragma once

#include "profile/command/scan/process/pointers.h"

struct heap_part;

/* Makes a node of each chunk, and leaves `search` ready to add the nodes after them. Its graph and
 * first words must be empty, and are incomplete until the parts are joined. Its reader counts all
 * that could not be read. */
struct heap_part *search_heap(struct pointer_search *search);

/* Frees the parts. The process need not stand still for this. */
void join_heap_parts(struct heap_part *parts, struct graph *graph, struct first_words *words);
