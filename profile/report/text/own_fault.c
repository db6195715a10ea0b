/* Names and writes a fault of the calling process, as it happens. */
#include "profile/inspect/symbols/symbolize.h"
#include "profile/record/fault_record.h"
#include "profile/record/timeline.h"
#include "profile/report/text/stack.h"

#include <unistd.h>

/* Each event has its own stack and its thread's. */
struct wanted_stacks {
    uint32_t ids[2 * BLOCK_EVENTS];
    const struct profalloc_stack **places[2 * BLOCK_EVENTS];
    size_t count;
};

static void want_stack(uint32_t id, const struct profalloc_stack **stack, void *context)
{
    struct wanted_stacks *wanted = context;
    wanted->ids[wanted->count] = id;
    wanted->places[wanted->count++] = stack;
}

void pfa_write_fault_record(struct writer *out, struct arena *arena,
                            const struct fault_record *record)
{
    struct wanted_stacks wanted = { 0 };
    struct symbolized symbols;
    struct fault *fault =
        pfa_fault_of_record(arena, record, pfa_time_origin(), want_stack, &wanted);
    if (!fault || !pfa_symbolize(arena, wanted.ids, wanted.count, SYMBOL_NAMES, &symbols)) {
        pfa_write_fault_headline(out, &(struct fault){ .kind = fault ? fault->kind : "fault",
                                                       .process_id = getpid(),
                                                       .address = record->address });
        return;
    }
    for (size_t i = 0; i < wanted.count; i++)
        *wanted.places[i] = symbols.stacks[i];
    fault->process_id = getpid();
    pfa_write_fault(out, fault);
    write_char(out, '\n');
}
