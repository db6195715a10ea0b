/* Follows frame pointers through code that has no tables, as a JIT's or Go's.
 *
 * Such code is expected to point its frame pointer at two words: the caller's frame pointer, and
 * then the return address. But it may use the register for anything, and memory that junk points to
 * could be unmapped by another thread between the check and the read. So a frame pointer is
 * believed only if it leads up the same stack, and a return address only if it looks like code.
 * Go is the exception: it always keeps frame pointers, calls C on another stack than the
 * goroutine's, and never unmaps either. */
#include "alloc/pages/slab_map.h"
#include "profile/record/unwind/walk/stepping.h"

/* For a stack whose end is not known, as a coroutine's. */
#define LARGEST_FRAME (64 * KIB)

#define WORD sizeof(uintptr_t)

static bool leads_up_the_stack(const struct position *at)
{
    uintptr_t room =
        window_holds(&pfa_own_stack, at->sp) ? pfa_own_stack.high - at->sp : LARGEST_FRAME;
    return at->fp - at->sp < room;
}

/* On aarch64 Go does not take the frame pointer along to the stack of C. It leaves two words there:
 * the goroutine, whose second word is the top of its stack, and how far below that top it was. */
static bool find_goroutine_frame(struct position *at, struct window *window, struct trail *trail)
{
    uintptr_t goroutine, depth, top;
    if (trail)
        trail->is_spoilt = true;
    if (!window_read(window, at->sp, &goroutine) || !window_read(window, at->sp + WORD, &depth) ||
        !window_read(window, goroutine + WORD, &top))
        return false;
    at->fp = top - depth - WORD;
    at->fp_slot = 0;
    return true;
}

static enum walk_outcome leave(struct position *at, enum rule_kind kind, struct window *window,
                               struct trail *trail)
{
    if (kind == RULE_GO_SWITCH && !find_goroutine_frame(at, window, trail))
        return WALK_BROKEN;
    if (at->fp_slot && !read_stack_address(window, at->fp_slot, &at->fp, trail))
        return WALK_BROKEN;
    if (kind != RULE_NO_TABLES && at->fp == 0)
        return WALK_COMPLETE;
    if (at->fp % WORD != 0 || (kind == RULE_NO_TABLES && !leads_up_the_stack(at)))
        return WALK_CUT;
    at->fp_slot = at->fp;
    at->pc_slot = at->fp + WORD;
    at->sp = at->fp + 2 * WORD;
    return read_return_address(at, window, trail) ? WALK_GOES_ON : WALK_BROKEN;
}

/* Tables count from the stack pointer. On x86-64 that lies just above the callee's two words, but
 * on aarch64 those may be anywhere in the callee's frame. There the caller's own two words tell:
 * its frame pointer points at them, and its tables say how far up its frame they are. */
static enum walk_outcome find_stack_pointer(struct position *at, const struct rule *rule,
                                            struct window *window, struct trail *trail)
{
    if (FRAME_POINTER_IS_AT_FRAME_TOP || rule->kind == RULE_FROM_FP || rule->kind == RULE_OUTERMOST)
        return WALK_GOES_ON;
    if (rule->kind != RULE_FROM_SP || rule->fp_offset + (int32_t)WORD != rule->return_offset)
        return WALK_CUT;
    if (!read_stack_address(window, at->fp_slot, &at->fp, trail))
        return WALK_BROKEN;
    at->fp_slot = 0;
    uintptr_t sp = displace(at->fp, -(rule->fp_offset + rule->cfa_offset));
    if (!leads_up_the_stack(at) || sp < at->sp)
        return WALK_CUT;
    at->sp = sp;
    return WALK_GOES_ON;
}

/* Nothing that malloc may ask tells generated code from other readable memory. But code is not on
 * the stack or in a slab, and a JIT that keeps a frame pointer in one frame does so in the next. */
static bool looks_generated(struct position *at, struct window *window, struct trail *trail)
{
    if (window_holds(&pfa_own_stack, at->pc) || slab_of((const void *)at->pc) ||
        !read_stack_address(window, at->fp_slot, &at->fp, trail))
        return false;
    at->fp_slot = 0;
    return leads_up_the_stack(at);
}

enum walk_outcome pfa_follow_frame_pointers(struct position *at, enum rule_kind kind,
                                            struct trace *trace, struct surroundings *around,
                                            struct trail *trail)
{
    around->is_guessing = true;
    for (;;) {
        enum walk_outcome outcome = leave(at, kind, &around->window, trail);
        if (outcome != WALK_GOES_ON)
            return outcome;
        if (!can_key_rule(at->pc))
            return WALK_CUT;
        const struct rule *rule = permanent_rule_at(at->pc);
        if (!rule && !(rule = pfa_find_rule_slowly(around, at->pc, at->pc_slot, trail)))
            return WALK_CUT;
        /* Go's frames do not say where the stack pointer of the C that called them was. */
        if (rule->kind == RULE_NO_CODE || (kind != RULE_NO_TABLES && rule->kind != RULE_GO))
            return WALK_CUT;
        if (!has_frame_pointer_only(rule->kind))
            return find_stack_pointer(at, rule, &around->window, trail);
        if (frame_module_id(rule->frame) == 0 && !looks_generated(at, &around->window, trail))
            return WALK_CUT;
        if (!trace_add(trace, at->pc, rule->frame))
            return WALK_TOO_DEEP;
        kind = rule->kind;
    }
}
