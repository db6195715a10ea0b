/* What pprof and the folded stacks share: names for all frames, and whole numbers. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"
#include "profile/support/parse.h"
#include "profile/support/writer.h"

#include <limits.h>

/* What the formats that are made of stacks call a frame that has no function name. */

#define TRUNCATED_FRAME_NAME "[truncated]"
#define FOLDED_FRAME_NAME "[folded]"
#define LOST_FRAME_NAME "[no stack]"

struct frame_name {
    char text[NAME_MAX + sizeof "+0xffffffffffffffff"];
};

/* The function, or else libz.so.1+0x3f2a, or else the address. `room` may hold the result. */
static inline const char *frame_name(const struct profalloc_frame *frame, struct frame_name *room)
{
    if (frame->function)
        return frame->function;
    struct writer out = { .buffer = room->text, .capacity = sizeof room->text };
    if (frame->module) {
        const char *name = base_name(frame->module->path);
        pfa_write_bytes(&out, name, strnlen(name, NAME_MAX));
        write_char(&out, '+');
    }
    write_text(&out, "0x");
    pfa_write_hex(&out, frame->module ? frame->offset : frame->address, 1);
    write_char(&out, '\0');
    return room->text;
}

/* The frame to put outside the outermost, or NULL if the stack is whole. */
static inline const char *missing_frames_name(const struct profalloc_stack *stack)
{
    if (stack->is_folded)
        return FOLDED_FRAME_NAME;
    if (stack->frame_count == 0)
        return LOST_FRAME_NAME;
    return stack->is_truncated ? TRUNCATED_FRAME_NAME : NULL;
}

/* Rounds estimates for the formats that hold only whole numbers. */

/* Rounding each alone would be biased: a thousand estimates of 1.4 would add up to 1,000. So what
 * one loses goes to the next, through `carry`, which starts at 0. Whole values stay as they are. */
static inline uint64_t round_with_carry(double value, double *carry)
{
    if (!(value > 0))
        return 0;
    if (value >= 0x1p63)
        return INT64_MAX;
    uint64_t whole = (uint64_t)value;
    *carry += value - (double)whole;
    if (*carry < 0.5)
        return whole;
    *carry -= 1;
    return whole + 1;
}
