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
    uint16_t plugin_count;
    uint16_t is_guessing; /* a frame pointer was followed; as wide, so that one store clears both */
    struct rule spare_rule;
};

struct position {
    uintptr_t pc, sp, fp;
    uintptr_t pc_slot; /* where pc was read from; 0 at the origin */
    uintptr_t fp_slot; /* unless 0, fp is there: most code uses that register for other things */
};

/* Sets the record of a return address's module, or NULL for generated code. False if the module
 * cannot be recorded, or must not be read.
 *
 * A true return address keeps its plugin loaded. One that was guessed may be a callback, or left
 * from a call that has returned, in a plugin that another thread is unloading. So a guess is
 * followed only into a plugin that this walk has passed through for certain, and leaves no check
 * that would make a shortcut look at a plugin. */
FAST_PATH bool find_module(struct surroundings *around, uintptr_t pc, uintptr_t pc_slot,
                           struct trail *trail, const struct module_record **found)
{
    for (unsigned i = 0; i < LESSER((unsigned)around->plugin_count, REMEMBERED_PLUGINS); i++) {
        *found = around->plugins[i];
        if ((*found)->module.start < pc && pc <= (*found)->module.end)
            return true;
    }
    if (UNLIKELY(around->is_guessing) && !pfa_object_is_permanent(pc - 1)) {
        *found = NULL;
        return !pfa_is_in_some_object(pc - 1);
    }
    bool has_failed = false;
    const struct module_record *record = *found = pfa_module_at(pc - 1, &has_failed);
    if (has_failed)
        return false;
    if (record && record->is_plugin)
        around->plugins[around->plugin_count++ % REMEMBERED_PLUGINS] = record;
    if (trail && (!record || record->is_plugin))
        trail_add(trail, pc_slot, CHECK_PLUGIN, record ? record->module.id : 0);
    return true;
}

/* For where permanent_rule_at has none. NULL if find_module fails. */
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
