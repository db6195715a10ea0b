/* Folded stacks, for flamegraph.pl and speedscope: a line for each site with live bytes. */
#include "profile/report/formats.h"
#include "profile/report/stack_formats.h"
#include "profile/report/text/escaping.h"

static void write_frame(struct writer *out, const struct profalloc_frame *frame,
                        struct arena *scratch)
{
    struct frame_name room;
    const char *name = frame_name(frame, &room);
    /* A semicolon would end the frame. */
    for (const char *semicolon; (semicolon = strchr(name, ';')); name = semicolon + 1) {
        const char *before = pfa_arena_copy_text(scratch, name, (size_t)(semicolon - name));
        pfa_write_name(out, before ? before : "");
        write_text(out, "\\x3b");
    }
    pfa_write_name(out, name);
}

void pfa_format_folded(struct writer *out, const struct profalloc_snapshot *snapshot,
                       struct arena *scratch)
{
    double carry = 0;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_stack *stack = snapshot->sites[i]->stack;
        uint64_t bytes = round_with_carry(snapshot->sites[i]->usage->live.bytes, &carry);
        if (bytes == 0)
            continue;
        const char *missing = missing_frames_name(stack);
        if (missing)
            write_text(out, missing);
        for (size_t depth = stack->frame_count; depth-- != 0;) {
            if (missing || depth + 1 != stack->frame_count)
                write_char(out, ';');
            write_frame(out, stack->frames[depth], scratch);
        }
        write_char(out, ' ');
        pfa_write_unsigned(out, bytes);
        write_char(out, '\n');
    }
}
