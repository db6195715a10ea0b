/* The stack depot gives each distinct stack a 32-bit id. Records are immutable and never freed. */
#pragma once

#include "alloc/base/lock.h"

enum {
    LARGEST_STACK_DEPTH = 256,
    /* Stands for each stack that could not be kept. It has no frames. 0 means "not sampled". */
    LOST_STACK_ID = 1,
    /* Every id is below this, which caps the number of stacks. */
    STACK_ID_LIMIT = 1 << 20,
};

struct stack_record {
    uint32_t id;
    uint16_t depth;
    bool is_truncated;
    _Atomic uint8_t shortcut_count; /* the one field that changes; see walk/shortcuts.c */
    uint64_t frames[];              /* innermost first; see modules.h */
};

/* Takes no lock. NULL for an id that was never given out. */
const struct stack_record *pfa_stack_by_id(uint32_t id);

/* Every id so far is below this. */
uint32_t pfa_next_stack_id(void);

/* Finds or adds a stack; finding takes no lock. NULL at the cap or without memory. */
struct stack_record *pfa_stack_intern(const uint64_t *frames, unsigned depth, bool is_truncated,
                                      bool *is_new);

extern INTERNAL struct lock pfa_stack_depot_lock;
