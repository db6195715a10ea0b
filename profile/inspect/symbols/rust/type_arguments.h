/* Finds the types that Rust's legacy mangling leaves out. */
#pragma once

#include "profile/inspect/symbols/place.h"
#include "profile/inspect/symbols/tools/tool.h"

/* For places that have their lines, and before demangling. `tool` is the symbolizer, or NULL. */
void pfa_add_rust_types(struct arena *scratch, const char *tool, const struct elf_file *file,
                        struct places places, struct names *names);
