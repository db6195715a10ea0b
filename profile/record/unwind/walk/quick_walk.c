/* Walks the stack by cached rules. */
#include "profile/record/unwind/walk/stepping.h"

SLOW_PATH const struct rule *pfa_find_rule_slowly(struct surroundings *around, uintptr_t pc,
                                                  uintptr_t pc_slot, struct trail *trail)
{
    const struct module_record *record;
    return find_module(around, pc, pc_slot, trail, &record)
               ? pfa_rule_find(record, pc, &around->spare_rule)
               : NULL;
}

/* Moves to the caller's frame. */
FAST_PATH bool step(struct position *at, const struct rule *rule, struct window *window,
                    struct trail *trail)
{
    uintptr_t cfa = displace(at->sp, rule->cfa_offset);
    if (rule->kind != RULE_FROM_SP) {
        if (at->fp_slot && !read_stack_address(window, at->fp_slot, &at->fp, trail))
            return false;
        at->fp_slot = 0;
        cfa = displace(at->fp, rule->cfa_offset);
        if (rule->kind == RULE_REALIGNED) {
            at->fp_slot = at->fp;
            if (!read_stack_address(window, cfa, &cfa, trail))
                return false;
        }
    }
    at->fp_slot = rule->fp_offset ? displace(cfa, rule->fp_offset) : at->fp_slot;
    at->pc_slot = displace(cfa, rule->return_offset);
    if (cfa == at->sp || !read_return_address(at, window, trail))
        return false;
    at->sp = cfa;
    return true;
}

/* Does what the loop below would, for as long as the frames are of the commonest kind. */
FAST_PATH void run_through_plain_frames(struct position *at, struct trace *trace,
                                        const struct window *window, struct trail *trail)
{
    if (at->sp % sizeof at->pc != 0 || !window_holds(window, at->sp))
        return;
    const uintptr_t high = window->high, rules = hash_table_slots(&pfa_rules);
    uint64_t *next = trace->frames + trace->depth, *end = trace->frames + trace->capacity;
    for (; rules && next < end && can_key_rule(at->pc); next++) {
        const struct rule *rule = hash_slots_get(rules, at->pc);
        if (!rule || rule->kind != RULE_FROM_SP)
            break;
        uintptr_t cfa = displace(at->sp, rule->cfa_offset);
        if (cfa > high)
            break;
        at->sp = cfa;
        at->fp_slot = rule->fp_offset ? displace(cfa, rule->fp_offset) : at->fp_slot;
        at->pc_slot = displace(cfa, rule->return_offset);
        at->pc = strip_code_address(*(const uintptr_t *)at->pc_slot);
        *next = rule->frame;
        if (trail)
            trail_add(trail, at->pc_slot, CHECK_RETURN_ADDRESS, at->pc);
    }
    trace->depth = (unsigned)(next - trace->frames);
}

/* Hands over copies, so that the walk's own can stay in registers. */
FAST_PATH enum walk_outcome pass_unusual_frame(struct position *at, enum rule_kind kind,
                                               struct trace *trace, struct surroundings *around,
                                               struct trail *trail)
{
    if (kind == RULE_OUTERMOST)
        return WALK_COMPLETE;
    if (!has_frame_pointer_only(kind))
        return kind == RULE_NO_CODE ? WALK_CUT : WALK_IRREGULAR;
    struct position place = *at;
    struct trace longer = *trace;
    enum walk_outcome outcome = pfa_follow_frame_pointers(&place, kind, &longer, around, trail);
    *at = place;
    trace->depth = longer.depth;
    trace->inner_count = longer.inner_count;
    return outcome;
}

FAST_PATH enum walk_outcome walk(const struct origin *origin, struct trace *trace,
                                 struct trail *trail)
{
    struct surroundings around; /* The rest is written before it is read. */
    around.window = window_open(origin->sp);
    around.plugin_count = 0;
    around.is_guessing = false;
    /* As if the origin were a return address. */
    struct position at = { .pc = origin->pc + 1, .sp = origin->sp, .fp = origin->fp };
    do {
        const struct rule *rule = permanent_rule_at(at.pc);
        if (UNLIKELY(!rule) && !(rule = pfa_find_rule_slowly(&around, at.pc, at.pc_slot, trail)))
            return WALK_BROKEN;
        if (!trace_add(trace, at.pc, rule->frame))
            return WALK_TOO_DEEP;
        if (UNLIKELY(rule->kind > RULE_REALIGNED)) {
            enum walk_outcome outcome = pass_unusual_frame(&at, rule->kind, trace, &around, trail);
            if (outcome != WALK_GOES_ON)
                return outcome;
            continue;
        }
        if (!step(&at, rule, &around.window, trail))
            return WALK_BROKEN;
        if (trace->depth != 0)
            run_through_plain_frames(&at, trace, &around.window, trail);
    } while (at.pc != 0);
    return WALK_COMPLETE;
}

enum walk_outcome pfa_walk_quickly(const struct origin *origin, struct trace *trace,
                                   struct trail *trail)
{
    /* A copy can stay in registers, and the loop without a trail is compiled by itself. */
    struct trace copy = *trace;
    copy.depth = copy.inner_count = 0;
    enum walk_outcome outcome = trail ? walk(origin, &copy, trail) : walk(origin, &copy, NULL);
    trace->depth = copy.depth;
    return outcome;
}
