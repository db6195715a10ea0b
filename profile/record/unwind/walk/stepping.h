/* What the quick walk shares with the following of frame pointers, which both walks use. */
#pragma once

#include "profile/record/unwind/walk/rules.h"
#include "profile/record/unwind/walk/trail.h"

/* Recognising a plugin costs as much as several frames, so a walk remembers the last few. */
enum { REMEMBERED_PLUGINS = 4 };

/* The state that a walk's loop seldom needs. */
struct surroundings {
    struct window window;
    const struct module_record *plugins[REMEMBERED_PLUGINS];
    unsigned plugin_count;
    struct rule spare_rule;
};

struct position {
    uintptr_t pc, sp, fp;
    uintptr_t pc_slot; /* where pc was read from; 0 at the origin */
    uintptr_t fp_slot; /* unless 0, fp is there: most code uses that register for other things */
};

/* For where permanent_rule_at has none. NULL if the module cannot be recorded. */
const struct rule *pfa_find_rule_slowly(struct surroundings *around, uintptr_t pc,
                                        uintptr_t pc_slot, struct trail *trail);

/* Leaves a frame of that kind, which the trace has already, and adds its callers up to the first
 * that has tables. If there is one, the walk goes on from `at`. */
enum walk_outcome pfa_follow_frame_pointers(struct position *at, enum rule_kind kind,
                                            struct trace *trace, struct surroundings *around,
                                            struct trail *trail);

FAST_PATH bool read_stack_address(struct window *window, uintptr_t slot, uintptr_t *address,
                                  struct trail *trail)
{
    if (!window_read(window, slot, address))
        return false;
    if (trail)
        trail_add(trail, slot, CHECK_STACK_ADDRESS, *address - trail->base);
    return true;
}

FAST_PATH bool read_return_address(struct position *at, struct window *window, struct trail *trail)
{
    if (!window_read(window, at->pc_slot, &at->pc))
        return false;
    at->pc = strip_code_address(at->pc);
    if (trail)
        trail_add(trail, at->pc_slot, CHECK_RETURN_ADDRESS, at->pc);
    return true;
}

FAST_PATH uintptr_t displace(uintptr_t address, int32_t offset)
{
    return address + (uintptr_t)(intptr_t)offset;
}
