/* Shows chunks and their headers to the program. */
#pragma once

#include "alloc/slab/chunk_header.h"
#include "profalloc.h"

void pfa_chunk_add_header(struct profalloc_chunk *chunk, const struct sample *sample, uint64_t now);
