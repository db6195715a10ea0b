/* Rust's two manglings: the legacy one, which looks like C++'s, and v0. */
#pragma once

#include "alloc/base/base.h"

/* Whether it is _ZN...17h<hash>E, with any suffix. */
bool pfa_is_legacy_rust(const char *symbol);

/* Both write the name, without hashes, and return false if the symbol is not understood or the
 * name does not fit. The second recurses, and takes up to 64 KiB of stack. */
bool pfa_demangle_legacy_rust(const char *symbol, char *name, size_t capacity);
bool pfa_demangle_rust_v0(const char *symbol, char *name, size_t capacity);

/* Whether the function is of Rust's standard library or hashbrown. Any argument may be NULL. */
bool pfa_is_standard_rust(const char *symbol, const char *function, const char *file);
