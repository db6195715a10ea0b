/* Walks the stack with every register, for signal frames and hand-written code. */
#include "profile/record/unwind/dwarf/cfi.h"
#include "profile/record/unwind/walk/stepping.h"

struct cursor {
    uintptr_t pc;
    bool is_interrupted; /* pc is the next instruction to run, and not a return address */
    struct registers registers;
    struct surroundings around;
};

static bool leave_signal_frame(struct cursor *at)
{
    uintptr_t context = at->registers.values[REGISTER_SP];
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (!window_read(&at->around.window, context + signal_register_offset(number),
                         &at->registers.values[number]))
            return false;
    }
    at->registers.known = UINT64_MAX;
    at->is_interrupted = true;
    return window_read(&at->around.window, context + SIGNAL_PC_OFFSET, &at->pc);
}

static bool get_register(const struct cursor *at, uint64_t number, uintptr_t *value)
{
    *value = at->registers.values[number];
    return register_is_known(&at->registers, number);
}

static bool evaluate(struct cursor *at, const struct frame_layout *layout, struct location location,
                     const uintptr_t *cfa, uintptr_t *value)
{
    return pfa_expression_evaluate(pfa_cfi_expression(&layout->description, location), cfa,
                                   &at->registers, &at->around.window, value);
}

static bool find_cfa(struct cursor *at, const struct frame_layout *layout, uintptr_t *cfa)
{
    struct location location = layout->row.cfa;
    if (location.kind == LOCATION_IS_EXPRESSION)
        return evaluate(at, layout, location, NULL, cfa);
    if (location.kind != LOCATION_IN_REGISTER || !get_register(at, (uint64_t)location.operand, cfa))
        return false;
    *cfa += (uintptr_t)(intptr_t)layout->row.cfa_offset;
    return true;
}

/* Finds the value that a register had in the caller. */
static bool recover(struct cursor *at, const struct frame_layout *layout, unsigned number,
                    uintptr_t cfa, uintptr_t *value)
{
    struct location location = layout->row.registers[number];
    *value = cfa + (uintptr_t)(intptr_t)location.operand;
    switch (location.kind) {
    case LOCATION_UNCHANGED:
        return number == REGISTER_SP || get_register(at, number, value);
    case LOCATION_IN_REGISTER:
        return get_register(at, (uint64_t)location.operand, value);
    case LOCATION_IS_OFFSET:
        return true;
    case LOCATION_AT_OFFSET:
        return window_read(&at->around.window, *value, value);
    case LOCATION_IS_EXPRESSION:
        return evaluate(at, layout, location, &cfa, value);
    case LOCATION_AT_EXPRESSION:
        return evaluate(at, layout, location, &cfa, value) &&
               window_read(&at->around.window, *value, value);
    default:
        return false;
    }
}

static bool leave_frame(struct cursor *at, const struct frame_layout *layout)
{
    uintptr_t cfa;
    if (!find_cfa(at, layout, &cfa))
        return false;
    struct registers caller = { .known = 0 };
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        caller.known |= (uint64_t)recover(at, layout, number, cfa, &caller.values[number])
                        << number;

    /* Only a function that has made no call can be without a frame. */
    if (!register_is_known(&caller, REGISTER_SP) ||
        (caller.values[REGISTER_SP] == at->registers.values[REGISTER_SP] && !at->is_interrupted))
        return false;
    at->registers = caller;
    at->is_interrupted = layout->description.is_signal_frame;
    return get_register(at, layout->description.return_register, &at->pc);
}

/* Of the registers, only the stack and frame pointers are known afterwards. */
static enum walk_outcome pass_frames_without_tables(struct cursor *at, enum rule_kind kind,
                                                    struct trace *trace)
{
    uintptr_t *values = at->registers.values;
    if (trace->beyond || kind == RULE_NO_CODE || !register_is_known(&at->registers, REGISTER_FP))
        return WALK_CUT;
    struct position place = { .sp = values[REGISTER_SP], .fp = values[REGISTER_FP] };
    enum walk_outcome outcome = pfa_follow_frame_pointers(&place, kind, trace, &at->around, NULL);
    if (outcome == WALK_GOES_ON && place.fp_slot &&
        !window_read(&at->around.window, place.fp_slot, &place.fp))
        return WALK_BROKEN;
    at->pc = place.pc;
    at->is_interrupted = false;
    at->registers.known = (uint64_t)1 << REGISTER_SP | (uint64_t)1 << REGISTER_FP;
    values[REGISTER_SP] = place.sp;
    values[REGISTER_FP] = place.fp;
    return outcome;
}

static enum walk_outcome stop_before(const struct cursor *at, struct frame_state *beyond)
{
    if (beyond) {
        beyond->pc = at->pc;
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            beyond->registers[number] =
                register_is_known(&at->registers, number) ? at->registers.values[number] : 0;
    }
    return WALK_TOO_DEEP;
}

SLOW_PATH enum walk_outcome pfa_walk_fully(struct trace *trace)
{
    struct cursor at = { .is_interrupted = true, .registers.known = PRESERVED_REGISTERS };
    at.pc = read_registers(&at.registers.values);
    at.around.window = window_open(at.registers.values[REGISTER_SP]);
    trace->depth = trace->inner_count = 0;
    do {
        const struct module_record *record;
        if (!find_module(&at.around, at.pc + at.is_interrupted, 0, NULL, &record))
            return WALK_BROKEN;
        struct frame_layout layout;
        struct rule rule = pfa_rule_derive(record, at.pc, at.is_interrupted, &layout);
        if (!trace_add(trace, at.pc, rule.frame))
            return stop_before(&at, trace->beyond);
        if (has_frame_pointer_only(rule.kind) || rule.kind == RULE_NO_CODE) {
            enum walk_outcome outcome = pass_frames_without_tables(&at, rule.kind, trace);
            if (outcome != WALK_GOES_ON)
                return outcome;
            continue;
        }
        if (rule.kind == RULE_OUTERMOST)
            return WALK_COMPLETE;
        if (!(rule.kind == RULE_SIGNAL ? leave_signal_frame(&at) : leave_frame(&at, &layout)))
            return WALK_BROKEN;
        at.pc = strip_code_address(at.pc);
    } while (at.pc != 0);
    /* A signal at address 0 means a call through a null pointer, and not the end of the stack. */
    return at.is_interrupted ? WALK_CUT : WALK_COMPLETE;
}
