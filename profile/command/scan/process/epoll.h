/* A server may give epoll the only pointer to a connection, and get it back with each event. */
#pragma once

#include "profile/command/scan/process/pointers.h"

/* Adds an area for each of a process's epoll descriptors. With many sockets it is slow, so it is
 * for before the stop. */
void add_epoll_areas(struct areas *areas, int process_id);

void search_epoll(struct pointer_search *search, int descriptor);
