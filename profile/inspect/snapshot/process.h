/* What /proc says of this process. Without /proc each answer is empty. */
#pragma once

#include "profile/record/threads.h"
#include "profile/support/arena.h"

uint64_t pfa_process_resident_bytes(void);

/* The arguments, joined by spaces. NULL for want of memory. */
const char *pfa_process_command(struct arena *arena);

/* Brings a running thread's name up to date, or finds that it has ended. */
void pfa_process_refresh_thread(struct thread_identity *identity);
