/* Rust's two manglings: the legacy one, which looks like C++'s, and v0. */
#pragma once

#include "alloc/base/base.h"
#include "profile/inspect/symbols/place.h"
#include "profile/inspect/symbols/tools/tool.h"

/* Whether it is _ZN...17h<hash>E, with any suffix. */
bool pfa_is_legacy_rust(const char *symbol);

/* Both write the name, without hashes, and return false if the symbol is not understood or the
 * name does not fit. The second recurses, and takes up to 64 KiB of stack. */
bool pfa_demangle_legacy_rust(const char *symbol, char *name, size_t capacity);
bool pfa_demangle_rust_v0(const char *symbol, char *name, size_t capacity);

/* Whether the function is of Rust's standard library or hashbrown. Any argument may be NULL. */
bool pfa_is_standard_rust(const char *symbol, const char *function, const char *file);

/* ---- type_arguments.c ----
 * Finds the types that Rust's legacy mangling leaves out. */

/* For places that have their lines, and before demangling. `tool` is the symbolizer, or NULL. */
void pfa_add_rust_types(struct arena *scratch, const char *tool, const struct elf_file *file,
                        struct places places, struct names *names);
