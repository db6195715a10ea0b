/* Asks the dynamic loader what is at an address. */
#pragma once

#include "alloc/base/base.h"

#include <elf.h>

struct loaded_object {
    uintptr_t start, end, bias;
    const char *name;          /* as the loader has it: empty, relative or absolute */
    const Elf64_Phdr *headers; /* NULL if they have to be found through the ELF header */
    size_t header_count;
    bool is_main_program;
    bool is_permanent; /* it was loaded with the program, and so cannot be unloaded */
};

/* Notes which objects are permanent. `may_be_late` says that dlopen may have run already. */
void pfa_objects_start(bool may_be_late);

/* Whether an object has just these bounds. Reads nothing that dlclose frees. */
bool pfa_object_is_at(uintptr_t start, uintptr_t end);

/* Nor do these two, so any address will do. */
bool pfa_object_is_permanent(uintptr_t address);
bool pfa_is_in_some_object(uintptr_t address);

/* The object must not be unloaded meanwhile, as is true of one that the stack runs through. */
bool pfa_object_find(uintptr_t address, struct loaded_object *object);
/* The same, but faster, for an address that is known not to be in a permanent object. */
bool pfa_object_find_plugin(uintptr_t address, struct loaded_object *object);

/* ---- object_files.c ----
 * What only the file system can tell about loaded objects. No function is a cancellation point,
 * takes a loader lock or leaves a descriptor open. */

/* Remembers the working folder at start. Needs pfa_modules_lock. */
void pfa_note_first_folder(void);

bool pfa_has_relative_name(const struct loaded_object *object);

/* Absolute where the object is a file. Needs pfa_modules_lock, and lasts until the next call. For a
 * library it makes no system call, so a relative name is taken to be from the first folder. */
const char *pfa_object_path(const struct loaded_object *object);

/* The address of .eh_frame in the file, from its section headers, or 0. */
uintptr_t pfa_file_eh_frame_address(const char *path);
