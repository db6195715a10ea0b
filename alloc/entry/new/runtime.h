/* What operator new needs of C++, borrowed from the runtime that the program already has.
 * `caller` is the code that called new: a C program may have loaded a runtime for each plugin. */
#pragma once

#include "alloc/base/base.h"

/* Returns false if there is no new_handler. It may throw. */
bool pfa_call_new_handler(const void *caller);

_Noreturn void pfa_throw_bad_alloc(const void *caller);

/* try { return attempt(argument); } catch (...) { return NULL; } */
void *pfa_catch_all(void *(*attempt)(const void *argument), const void *argument,
                    const void *caller);

/* ---- loaded_symbols.c ----
 * Finds the symbols of libraries that dlopen loaded, RTLD_LOCAL ones too. It uses no heap, unlike
 * dlopen and dlsym, since it is needed when memory has run out. */

/* Prefers the module that contains `caller`, then one that it names as needed, then any.
 * Returns NULL if none exports the name. Takes the lock of dl_iterate_phdr. */
void *pfa_look_up_symbol(const char *name, const void *caller);
