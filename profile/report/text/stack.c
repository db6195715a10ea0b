/* The text of frames and stacks. */
#include "profile/report/text/stack.h"

#include "profile/report/text/escaping.h"
#include "profile/support/parse.h"

enum { FILE_NAME_WIDTH = 32 };

static void write_path(struct writer *out, const char *path, bool is_short)
{
    if (is_short)
        pfa_write_cut_name(out, base_name(path), FILE_NAME_WIDTH);
    else
        pfa_write_name(out, path);
}

static void write_location(struct writer *out, const struct profalloc_frame *frame, bool is_short)
{
    if (frame->file) {
        write_path(out, frame->file, is_short);
        if (frame->line != 0) {
            write_char(out, ':');
            pfa_write_unsigned(out, frame->line);
        }
    } else if (frame->module) {
        write_char(out, '(');
        write_path(out, frame->module->path, is_short);
        if (!is_short || !frame->function) {
            write_text(out, "+0x");
            pfa_write_hex(out, frame->offset, 1);
        }
        write_char(out, ')');
    } else {
        write_text(out, frame->symbol ? "(generated)" : "(<unknown module>)");
    }
    if (frame->module && frame->module->is_unloaded) {
        write_text(out, " [unloaded ");
        write_path(out, frame->module->path, true);
        write_char(out, ']');
    }
}

void pfa_write_frame_number(struct writer *out, size_t number)
{
    /* A large profile has a million of these, so the usual ones take a single copy. */
    char text[] = "    #00", *end = text + strlen("    #");
    if (number >= 10 && number < 100)
        *end++ = (char)('0' + number / 10);
    if (number < 100)
        *end++ = (char)('0' + number % 10);
    pfa_write_bytes(out, text, (size_t)(end - text));
    if (number >= 100)
        pfa_write_unsigned(out, number);
}

void pfa_write_frame(struct writer *out, const struct profalloc_frame *frame)
{
    write_text(out, " 0x");
    pfa_write_hex(out, frame->address, 1);
    write_char(out, ' ');
    if (frame->function) {
        write_text(out, "in ");
        pfa_write_name(out, frame->function);
    }
    write_char(out, ' ');
    write_location(out, frame, false);
    write_text(out, frame->is_inlined ? " [inlined]\n" : "\n");
}

void pfa_write_stack_end(struct writer *out, const struct profalloc_stack *stack)
{
    if (stack && stack->is_folded)
        write_text(out, "    (folded here: the freed allocations of many stacks, summed)\n");
    else if (!stack || stack->frame_count == 0)
        write_text(out, "    (the stack was not kept)\n");
    else if (stack->is_too_deep)
        write_text(out, "    (stack cut here: it is deeper than PROFALLOC_STACK_DEPTH)\n");
    else if (stack->is_truncated)
        write_text(out, "    (stack cut here: this frame's caller could not be found)\n");
}

void pfa_write_stack(struct writer *out, const struct profalloc_stack *stack)
{
    for (size_t i = 0; stack && i < stack->frame_count; i++) {
        pfa_write_frame_number(out, i);
        pfa_write_frame(out, stack->frames[i]);
    }
    pfa_write_stack_end(out, stack);
}

void pfa_write_short_frame(struct writer *out, const struct profalloc_frame *frame)
{
    if (!frame) {
        write_text(out, "(stack not kept)");
        return;
    }
    if (frame->function) {
        pfa_write_short_function(out, frame->function);
        write_char(out, ' ');
    }
    write_location(out, frame, true);
}
