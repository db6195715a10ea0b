/* Feeds the unwinder's parsers an .eh_frame_hdr that is followed by its .eh_frame. */
#include "profile/record/unwind/dwarf/cfi.h"

#include <stdlib.h>

/* An index that is built is never freed, so only this many entries are, over the whole run. */
enum { MOST_BUILT_ENTRIES = 20 << 20, MOST_LOOKUPS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
bool __wrap_pfa_window_move(struct window *window, uintptr_t address);

/* The kernel would call the sanitizer's red zones readable, so here nothing is but the window. */
bool __wrap_pfa_window_move(struct window *window, uintptr_t address)
{
    return false;
}

static void evaluate(const struct frame_description *description, struct location location)
{
    if (location.kind == LOCATION_IN_REGISTER && (uint32_t)location.operand >= REGISTER_COUNT)
        abort();
    if (location.kind != LOCATION_AT_EXPRESSION && location.kind != LOCATION_IS_EXPRESSION)
        return;
    uintptr_t stack[4] = { 0 }, result;
    struct registers registers = { .known = UINT64_MAX };
    struct window window = { (uintptr_t)stack, (uintptr_t)(stack + COUNT_OF(stack)) };
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers.values[i] = window.low;
    pfa_expression_evaluate(pfa_cfi_expression(description, location), &window.low, &registers,
                            &window, &result);
}

static void look_up(const struct unwind_tables *tables, uintptr_t address)
{
    struct frame_description description;
    struct cfi_row row;
    if (!pfa_eh_frame_find(tables, address, &description) ||
        !pfa_cfi_find_row(&description, address + (description.end - address) / 2, &row))
        return;
    evaluate(&description, row.cfa);
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        evaluate(&description, row.registers[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static size_t built_entries;
    struct unwind_tables tables = { .start = (uintptr_t)data, .end = (uintptr_t)data + size };
    uintptr_t section =
        pfa_eh_frame_read_header((struct reader){ .at = tables.start, .end = tables.end }, &tables);
    if (!tables.index && section - tables.start < size && built_entries < MOST_BUILT_ENTRIES) {
        tables.start = section;
        pfa_eh_frame_build_index(&tables);
        built_entries += tables.index_count;
    }
    for (size_t i = 0; i < LESSER(tables.index_count, MOST_LOOKUPS); i++)
        look_up(&tables, tables.index_base + (uintptr_t)(intptr_t)tables.index[i].function);
    return 0;
}
