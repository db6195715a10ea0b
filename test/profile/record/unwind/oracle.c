/* Holds captures against libgcc's unwinder. */
#include "test/profile/record/unwind/oracle.h"

#include "profile/record/unwind/arch/arch.h"
#include "profile/record/unwind/walk/walk.h"

#include <stdio.h>
#include <unistd.h>
#include <unwind.h>

struct reference {
    uintptr_t caller;
    unsigned count;
    uintptr_t addresses[LARGEST_STACK_DEPTH + 1];
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
    struct reference *reference = argument;
    int is_interrupted;
    uintptr_t pc = _Unwind_GetIPInfo(context, &is_interrupted);
    if (pc != 0 && (reference->count > 0 || pc == reference->caller))
        reference->addresses[reference->count++] = pc - !is_interrupted;
    return reference->count == COUNT_OF(reference->addresses) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

uint64_t frame_of(const struct stack_record *record, unsigned index)
{
    const struct frame_block *block = record->blocks;
    for (; index >= FRAMES_PER_BLOCK; index -= FRAMES_PER_BLOCK)
        block = block->next;
    return block->frames[index];
}

uintptr_t address_of_frame(uint64_t frame)
{
    const struct module *module = pfa_module_by_id(frame_module_id(frame));
    return frame_offset(frame) + (module ? module->bias : 0);
}

static bool matches(const struct stack_record *record, const struct reference *reference,
                    unsigned depth)
{
    if (record->depth != LESSER(reference->count, depth) ||
        (reference->count > depth && !record->is_truncated))
        return false;
    /* Where no call was made, as at a signal's return code, the frame is the address itself. */
    for (unsigned i = 0; i < record->depth; i++) {
        if (address_of_frame(frame_of(record, i)) - reference->addresses[i] > (i > 0))
            return false;
    }
    return true;
}

static bool full_walk_matches(const struct stack_record *record, uintptr_t caller, unsigned depth)
{
    uint64_t frames[LARGEST_STACK_DEPTH];
    struct trace trace = { .caller = caller, .frames = frames, .capacity = depth };
    bool is_same = (pfa_walk_fully(&trace) != WALK_COMPLETE) == record->is_truncated &&
                   trace.depth == record->depth;
    for (unsigned i = 0; is_same && i < trace.depth; i++)
        is_same = frames[i] == frame_of(record, i);
    return is_same;
}

const struct stack_record *capture_every_way(const void *caller, unsigned depth)
{
    uint32_t ids[CAPTURES_TO_SHORTCUT] = { 0 };
    /* Volatile, so that the loop is not unrolled into calls with different trails. */
    for (volatile unsigned i = 0; i < CAPTURES_TO_SHORTCUT; i++) {
        ids[i] = pfa_capture_stack(caller, depth);
        if (ids[i] != ids[0])
            return NULL;
    }
    /* The search may miss while another thread adds a stack. */
    const struct stack_record *record = NULL;
    while (!record && pfa_stack_copy(ids[0], NULL, 0).id != 0)
        record = pfa_stack_by_id(ids[0]);
    return record;
}

const struct stack_record *capture_checked(const void *caller, unsigned depth)
{
    struct reference reference = { .caller = strip_code_address((uintptr_t)caller) };
    _Unwind_Backtrace(note_frame, &reference);
    const struct stack_record *record = capture_every_way(caller, depth);
    if (record && matches(record, &reference, depth) &&
        full_walk_matches(record, reference.caller, depth))
        return record;

    for (unsigned i = 0; record && i < record->depth; i++)
        dprintf(STDERR_FILENO, "captured #%u %#lx\n", i, address_of_frame(frame_of(record, i)));
    for (unsigned i = 0; i < reference.count; i++)
        dprintf(STDERR_FILENO, "libgcc's #%u %#lx\n", i, reference.addresses[i]);
    return NULL;
}
