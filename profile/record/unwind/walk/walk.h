/* Two ways to walk the calling thread's stack, which give the same frames. */
#pragma once

#include "profile/record/unwind/arch/arch.h"
#include "profile/record/unwind/readable.h"
#include "profile/record/unwind/stack_depot.h"

/* The frames between the walk and `caller` are the library's own, and few. */
enum { MOST_INNER_FRAMES = 32 };

struct trace {
    uintptr_t caller; /* the return address that is frame #0 */
    uint64_t *frames;
    unsigned capacity, depth;
    unsigned inner_count;
    /* If not NULL, a full walk that is too deep leaves here the first frame that it has no room
     * for. */
    struct frame_state *beyond;
};

enum walk_outcome {
    WALK_COMPLETE,
    WALK_CUT,       /* at code with neither tables nor a frame pointer */
    WALK_TOO_DEEP,  /* cut at the capacity */
    WALK_BROKEN,    /* cut by something that may not recur, such as unreadable memory */
    WALK_IRREGULAR, /* only the full walk can go on */
    WALK_GOES_ON,   /* only of a part of a walk */
};

/* The registers of a function that stays on the stack during the walk. */
struct origin {
    uintptr_t pc, sp, fp;
};

struct trail;

/* Follows cached rules, with the stack and frame pointers alone. Unless `trail` is NULL, notes
 * there all that the outcome depends on. */
enum walk_outcome pfa_walk_quickly(const struct origin *origin, struct trace *trace,
                                   struct trail *trail);

/* Interprets the tables afresh at each frame, with every register. */
enum walk_outcome pfa_walk_fully(struct trace *trace);

/* Drops the frames inside `caller`. Returns false if there is no room. */
FAST_PATH bool trace_add(struct trace *trace, uintptr_t pc, uint64_t frame)
{
    if (trace->depth == 0 && pc != trace->caller)
        return ++trace->inner_count < MOST_INNER_FRAMES;
    if (trace->depth == trace->capacity)
        return false;
    trace->frames[trace->depth++] = frame;
    return true;
}
