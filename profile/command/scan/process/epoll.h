/* A server may give epoll the only pointer to a connection, and get it back with each event. */
#pragma once

#include "profile/command/scan/process/pointers.h"

/* Adds an area for each epoll set. It is slow with many sockets, but only a process that stands
 * still cannot make another meanwhile. Both ask a thread that runs, as the main one may not. */
void add_epoll_areas(struct areas *areas, int thread_id);
void search_epoll(struct pointer_search *search, int thread_id, int descriptor);
