/* Writes to a descriptor whose reader may never read. What the program asks for waits as long as it
 * takes. What a trigger writes must not hold the program up, so its waits are limited. */
#pragma once

#include "alloc/base/base.h"

enum { STREAM_PATIENCE_SECONDS = 3 };

/* Returns 0 or an errno, which is ETIMEDOUT if patience ran out. Changes errno. */
int pfa_stream_write(int descriptor, const char *bytes, size_t size);

/* From now on, this thread gives up on a stream that takes nothing for STREAM_PATIENCE_SECONDS. */
void pfa_stream_limit_waits(void);
/* Once patience has run out, no limited write waits again until this is called. */
void pfa_stream_renew_patience(void);
/* While set, patience is never renewed, so it bounds all limited waits of the process together. */
extern INTERNAL atomic_bool pfa_is_exiting;
