/* Finds the symbols of libraries that dlopen loaded, RTLD_LOCAL ones too. It uses no heap, unlike
 * dlopen and dlsym, since it is needed when memory has run out. */
#pragma once

/* Prefers the module that contains `caller`, then one that it names as needed, then any.
 * Returns NULL if none exports the name. Takes the lock of dl_iterate_phdr. */
void *pfa_look_up_symbol(const char *name, const void *caller);
