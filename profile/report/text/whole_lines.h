/* A writer for a descriptor that other threads and processes write to as well. It ends each write
 * with a paragraph, or else a line, so reports mix only there. A lock could not do that between
 * processes, and could hang a debugger's call. */
#pragma once

#include "profile/support/writer.h"

struct whole_lines {
    struct writer out;  /* write here */
    struct writer held; /* what has yet to be sent */
};

/* Uses `buffer` until it is finished. Only lines of over PIPE_BUF bytes can be split, or of over
 * half of `capacity`. */
void pfa_start_whole_lines(struct whole_lines *lines, int descriptor, char *buffer,
                           size_t capacity);

/* Sends all that was written so far. */
void pfa_flush_whole_lines(struct whole_lines *lines);
