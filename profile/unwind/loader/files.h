/* What only the file system can tell about a loaded object. Neither function is a cancellation
 * point or leaves a descriptor open. Both change errno, and need pfa_modules_lock. */
#pragma once

#include "profile/unwind/loader/objects.h"

/* Absolute where the object is a file. Lasts until the next call. */
const char *pfa_object_path(const struct loaded_object *object);

/* The address of .eh_frame in the file, from its section headers, or 0. */
uintptr_t pfa_file_eh_frame_address(const char *path);
