/* Who still points to a block that was used after its free. */
#include "profile/command/rendering/rendering.h"
#include "profile/report/text/escaping.h"

static void write_chunk(struct writer *out, const struct dangling_pointer *pointer)
{
    if (pointer->field) {
        pfa_write_name(out, pointer->field);
        write_text(out, ", at ");
    }
    SAY(out, "offset ", UNSIGNED(pointer->offset), " of the ", UNSIGNED(pointer->size),
        "-byte chunk at ", HEX(pointer->address));
    if (pointer->name) {
        write_text(out, " (");
        pfa_write_name(out, pointer->name);
        write_char(out, ')');
    }
    write_text(out, pointer->root ? ", reached from " : ", which has leaked");
    if (pointer->root)
        pfa_write_name(out, pointer->root);
}

static void write_root(struct writer *out, const struct dangling_pointer *pointer)
{
    bool is_global = strcmp(pointer->kind, "global") == 0;
    bool is_variable = is_global || strcmp(pointer->kind, "thread_local") == 0;
    if (pointer->offset != 0)
        SAY(out, "offset ", UNSIGNED(pointer->offset), " of ");
    write_text(out, is_global ? "the global " : is_variable ? "the thread-local " : "");
    pfa_write_name(out, pointer->name ? pointer->name : pointer->kind);
}

void write_dangling_pointers(struct writer *out, const struct fault *fault)
{
    if (fault->pointers_found == 0) {
        write_text(out, "Nothing points to the freed block any more.\n\n");
        return;
    }
    SAY(out, UNSIGNED(fault->pointers_found), " pointer(s) to the freed block remain, in:\n");
    for (size_t i = 0; i < fault->pointer_count; i++) {
        const struct dangling_pointer *pointer = fault->pointers[i];
        write_text(out, "    ");
        (strcmp(pointer->kind, "chunk") == 0 ? write_chunk : write_root)(out, pointer);
        write_char(out, '\n');
    }
    if (fault->pointers_found > fault->pointer_count)
        SAY(out, "    (", UNSIGNED(fault->pointers_found - fault->pointer_count), " more)\n");
    write_char(out, '\n');
}
