/* Gets a stack id by the cheapest way that works: a shortcut, a quick walk, or a full walk. */
#include "profile/record/unwind/stack_depot.h"

#include "profile/record/unwind/walk/rules.h"
#include "profile/record/unwind/walk/shortcuts.h"

SLOW_PATH static uint32_t unwind(const struct origin *origin, uintptr_t caller, unsigned depth)
{
    /* No larger than asked for, because the stack may be nearly full. */
    uint64_t *frames = __builtin_alloca(depth * sizeof *frames);
    struct trace trace = { .caller = caller, .frames = frames, .capacity = depth };
    enum walk_outcome outcome = pfa_walk_quickly(origin, &trace, NULL);
    bool is_repeatable = outcome != WALK_BROKEN && outcome != WALK_IRREGULAR && trace.depth != 0;
    if (outcome == WALK_IRREGULAR)
        outcome = pfa_walk_fully(&trace);
    if (trace.depth == 0) {
        bool has_failed = false;
        const struct module_record *module = pfa_module_at(caller - 1, &has_failed);
        if (has_failed)
            return LOST_STACK_ID;
        frames[trace.depth++] = frame_at(module ? &module->module : NULL, caller - 1);
        outcome = WALK_CUT;
    }

    bool is_new;
    enum stack_end end = outcome == WALK_COMPLETE   ? STACK_WHOLE
                         : outcome == WALK_TOO_DEEP ? STACK_TOO_DEEP
                                                    : STACK_CUT;
    uint32_t id = pfa_stack_intern(frames, trace.depth, end, &is_new);
    if (id == 0)
        return LOST_STACK_ID;
    /* Many stacks are seen only once, and those are not worth a shortcut. */
    if (is_repeatable && !is_new)
        pfa_shortcut_add(origin, &trace, outcome, id);
    return id;
}

/* Every trail starts from this one function's frame, so it must be neither inlined nor copied. */
#ifdef __clang__
__attribute__((noinline))
#else
__attribute__((noipa))
#endif
uint32_t
pfa_capture_stack(const void *caller, unsigned depth)
{
    uintptr_t return_address = strip_code_address((uintptr_t)caller);
    depth = LESSER(GREATER(depth, 1), LARGEST_STACK_DEPTH);
    /* This also gives the function a frame pointer, and makes it save its caller's. */
    uint32_t id = shortcut_find((uintptr_t)__builtin_frame_address(0), return_address, depth);
    if (LIKELY(id != 0))
        return id;
    struct origin origin;
    origin.pc = read_stack_registers(&origin.sp, &origin.fp);
    return unwind(&origin, return_address, depth);
}

void pfa_capture_start(void)
{
    pfa_modules_start();
}
