/* The stack depot gives each distinct stack a 32-bit id. Records are immutable and never freed. */
#pragma once

#include "alloc/base.h"

enum {
    DEFAULT_STACK_DEPTH = 64,
    LARGEST_STACK_DEPTH = 256,
    /* Stands for each stack that could not be kept. It has no frames. 0 means "not sampled". */
    LOST_STACK_ID = 1,
};

struct stack_record {
    uint32_t id;
    uint16_t depth;
    bool is_truncated;
    uint64_t frames[]; /* innermost first; see modules.h */
};

/* Takes no lock. NULL for an id that was never given out. */
const struct stack_record *pfa_stack_by_id(uint32_t id);
