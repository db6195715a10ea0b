/* Cores as systemd and apport store them. */
#pragma once

#include "profile/command/attach/open.h"

/* `start` is the file's first bytes, and then zeros. */
enum { PACKING_MARK_SIZE = 16 };
bool may_be_packed_core(const char *path, const char start[PACKING_MARK_SIZE]);

/* The file itself, or if it is packed a temporary file that has no name. -1 on a failure. */
int open_unpacked(const char *path, struct problem *problem);
