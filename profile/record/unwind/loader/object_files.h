/* What only the file system can tell about loaded objects. No function is a cancellation point,
 * takes a loader lock or leaves a descriptor open. */
#pragma once

#include "profile/record/unwind/loader/objects.h"

/* Remembers the working folder at start. Needs pfa_modules_lock. */
void pfa_note_first_folder(void);

bool pfa_has_relative_name(const struct loaded_object *object);

/* Absolute where the object is a file. Needs pfa_modules_lock, and lasts until the next call. For a
 * library it makes no system call, so a relative name is taken to be from the first folder. */
const char *pfa_object_path(const struct loaded_object *object);

/* The address of .eh_frame in the file, from its section headers, or 0. */
uintptr_t pfa_file_eh_frame_address(const char *path);
