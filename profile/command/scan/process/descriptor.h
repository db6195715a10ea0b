/* What glibc keeps about a thread. Its layout is private and changes between releases, so the
 * fields are found by their values. Where they are not found, all of a stack counts as in use. */
#pragma once

#include "profile/command/names/names.h"
#include "profile/command/scan/process/registers.h"

/* The values of a thread's first 32 keys are followed by a pointer to them: the landmark. */
enum { FIRST_KEYS_SIZE = 512, KEY_TABLE_SIZE = 256 };

static inline bool is_landmark(uint64_t address, uint64_t value)
{
    return value == address - FIRST_KEYS_SIZE;
}

struct descriptor {
    uint64_t landmark;          /* 0 if none was found */
    struct address_range stack; /* without its guard; empty for the main thread */
    bool has_guard;
    bool has_ended;   /* its routine has */
    bool is_released; /* it has ended, and was joined or detached */
};

struct descriptor descriptor_at(struct target *target, uint64_t landmark);
struct descriptor descriptor_of(struct target *target, const struct still_thread *thread);

/* The modules that have thread-locals, in the order in which the loader numbers them. */
struct list modules_with_thread_locals(struct target *target, const struct list *modules);

/* Fills in where the thread has each of the first `count` modules' blocks, and returns for how many
 * it could. A block that has not been made has an address that is not mapped. */
size_t find_thread_local_blocks(struct target *target, const struct still_thread *thread,
                                uint64_t *blocks, size_t count);
