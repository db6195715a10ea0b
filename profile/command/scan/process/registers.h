/* The threads of a process that stands still, or of a core, and what their registers hold. */
#pragma once

#include "profile/inspect/target/target.h"

#include <elf.h>
#include <sys/user.h>

#ifdef __aarch64__
#include "profile/command/scan/process/arch/aarch64.h"
#else
#include "profile/command/scan/process/arch/x86_64.h"
#endif

struct still_thread {
    int system_id;
    uint64_t stack_pointer, thread_pointer;
    size_t first_value, value_count; /* of its registers, among the values of all */
    size_t general_count;            /* of those, which come first */
    uint64_t system_call;            /* see system_call_in */
};

/* Starts zeroed. */
struct still_threads {
    struct still_thread *items;
    size_t count;
    uint64_t *values;
    size_t value_count;
};

/* Adds a thread, and then one of its sets of registers, by the type of the set's ELF note. */
void add_thread(struct still_threads *threads, int system_id);
void add_registers(struct still_threads *threads, unsigned type, const void *bytes, size_t size);

/* Drops the last thread if it is the kernel's, as io_uring's are. It has its maker's thread pointer
 * and registers, but no stack. */
void end_thread(struct still_threads *threads);

void add_core_threads(struct still_threads *threads, const struct target *core);
void free_threads(struct still_threads *threads);
