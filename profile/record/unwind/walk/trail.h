/* A trail lists what a quick walk read, in order. Each read follows from those before it, so a
 * stack that passes all the checks of a trail has the same frames. */
#pragma once

#include "profile/record/unwind/walk/walk.h"

/* The top byte of a check's value. A return address has 0 there. */
enum check_kind {
    CHECK_RETURN_ADDRESS,
    CHECK_STACK_ADDRESS, /* the slot holds an address this far above the base */
    CHECK_PLUGIN,        /* the return address in the slot is in the module with this id */
    CHECK_END,           /* there is nothing more to check, and the branch has the stack id */
};

enum {
    CHECK_KIND_SHIFT = 56,
    /* A realigned frame in a new plugin takes one of each kind, and a second stack address. */
    MOST_CHECKS = 4 * (LARGEST_STACK_DEPTH + MOST_INNER_FRAMES + 1) + 1,
};

struct __attribute__((packed, aligned(4))) check {
    uint64_t value;
    uint32_t offset; /* of the slot from the base, so that a trail serves any thread */
};

struct trail {
    uintptr_t base; /* the origin's frame pointer */
    bool is_spoilt; /* something did not fit */
    unsigned count;
    struct check checks[MOST_CHECKS];
};

static inline uint64_t check_value(enum check_kind kind, uint64_t value)
{
    return ((uint64_t)kind << CHECK_KIND_SHIFT) + value;
}

static inline void trail_add(struct trail *trail, uintptr_t slot, enum check_kind kind,
                             uint64_t value)
{
    uintptr_t offset = slot - trail->base;
    if (offset > UINT32_MAX || value >> CHECK_KIND_SHIFT != 0 || trail->count == MOST_CHECKS)
        trail->is_spoilt = true;
    else
        trail->checks[trail->count++] =
            (struct check){ check_value(kind, value), (uint32_t)offset };
}
