/* Keeps from those who can reach the socket what /proc keeps from other users. */
#pragma once

#include "profalloc.h"

/* Changes the snapshot in place: the command becomes the program's name, which must last as long,
 * and each module moves to a made-up address that depends only on its build. */
void hide_private_facts(const struct profalloc_snapshot *snapshot, const char *program);
