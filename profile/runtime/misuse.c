/* Diagnoses a bad free or realloc. Uses no heap and none of the allocator's locks, since either may
 * be broken. */
#include "alloc/heap/chunk_walker.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/symbols/symbolize.h"
#include "profile/record/sampler.h"
#include "profile/report/text/figures.h"
#include "profile/report/text/stack.h"

#include <stdlib.h>
#include <unistd.h>

static void write_allocation_stack(struct writer *out, const struct slab_view *view, size_t index)
{
    /* A retired header may be that of an earlier chunk, unless every chunk has had one. */
    struct sample sample = pfa_view_header(view, index);
    struct arena arena = { 0 };
    struct symbolized symbols;
    if (sample.stack_id != 0 && (sample.birth != 0 || everything_was_sampled()) &&
        pfa_symbolize(&arena, &sample.stack_id, 1, SYMBOL_NAMES, &symbols) &&
        symbols.stacks[0]->frame_count != 0) {
        write_text(out, "It was allocated here:\n");
        pfa_write_stack(out, symbols.stacks[0]);
    }
}

_Noreturn void pfa_profiler_report_misuse(const char *operation, const void *address,
                                          enum misuse misuse)
{
    pfa_report_begin();
    char buffer[256];
    struct writer out = pfa_writer_to_descriptor(STDERR_FILENO, buffer, sizeof buffer);
    struct slab_view view;
    size_t index = 0;
    bool is_in_chunk = pfa_view_address(address, &view, &index);
    size_t offset =
        is_in_chunk ? (size_t)((const char *)address - view.start) % view.chunk_size : 0;
    bool was_freed =
        misuse != MISUSE_UNKNOWN || (is_in_chunk ? offset == 0 : pfa_was_chunk(address));

    SAY(&out, "profalloc: ", was_freed && strcmp(operation, "free") == 0 ? "double " : "invalid ",
        operation, " of ", HEX((uintptr_t)address), ": ");
    if (misuse == MISUSE_KEY_LOST)
        SAY(&out, "the chunk was freed twice, or written to after its free\n");
    else if (was_freed)
        SAY(&out, "the chunk is already free\n");
    else if (is_in_chunk)
        SAY(&out, "it is ", UNSIGNED(offset), " byte(s) into a chunk of ",
            UNSIGNED(view.chunk_size), "\n");
    else
        SAY(&out, "it did not come from malloc, or was freed long ago\n");
    pfa_writer_flush(&out);

    if (is_in_chunk)
        write_allocation_stack(&out, &view, index);
    pfa_writer_flush(&out);
    abort();
}
