/* The socket that `profalloc serve` listens on. */
#pragma once

#include <stdbool.h>

/* Takes PORT, :PORT, ADDRESS:PORT or [ADDRESS]:PORT; without an address it is 127.0.0.1. Returns
 * a socket that does not block, and its URL. Gives up if it cannot. */
int open_listener(const char *argument, char **url);

/* Whether only this machine can reach it. */
bool is_on_loopback(int listener);
