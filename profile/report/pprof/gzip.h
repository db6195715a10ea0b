/* Wraps output in a gzip file of stored blocks, which pprof's readers take like any other. */
#pragma once

#include "profile/support/arena.h"
#include "profile/support/writer.h"

/* Returns the writer for the file's content, or NULL for want of memory. */
struct writer *pfa_gzip_begin(struct writer *out, struct arena *arena);
void pfa_gzip_end(struct writer *content);
