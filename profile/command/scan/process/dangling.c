/* Notes the pointers to freed blocks during the search, and names their places afterwards. */
#include "profile/command/scan/process/dangling.h"

#include "profile/command/scan/holders/holders.h"
#include "profile/command/scan/resources.h"
#include "profile/inspect/snapshot/faults.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LISTED = 10 };

static struct freed_block *block_at(const struct freed_blocks *blocks, uint64_t address)
{
    for (struct freed_block *block = blocks->items; block < blocks->items + blocks->count;
         block++) {
        if (block->range.start <= address && address <= block->range.end)
            return block;
    }
    return NULL;
}

void add_freed_block(struct freed_blocks *blocks, struct address_range range)
{
    blocks->lowest = blocks->count != 0 ? LESSER(blocks->lowest, range.start) : range.start;
    blocks->highest = GREATER(blocks->highest, range.end);
    APPEND(blocks->items, blocks->count)->range = range;
}

void note_if_dangling(struct freed_blocks *blocks, uint64_t address, struct sighting sighting,
                      bool is_in_heap)
{
    struct freed_block *block =
        blocks->lowest <= address && address <= blocks->highest ? block_at(blocks, address) : NULL;
    uint64_t place = block ? block->counts[is_in_heap]++ : MOST_SIGHTINGS;
    if (place < MOST_SIGHTINGS)
        block->sightings[is_in_heap][place] = sighting;
}

static void name_chunk(const struct holder_search *search, uint32_t chunk,
                       struct dangling_pointer *pointer)
{
    const struct group *group = group_of_chunk(search, chunk);
    const struct label *label = label_of_chunk(search, chunk);
    const struct field *owner = field_of_chunk(&search->typing, chunk);
    /* A container's array has no type of its own to go by. */
    if (!label && owner && !search->typing.chunks[chunk].is_field_a_guess)
        label = &owner->label;
    label = label || !group ? label : group->favourite;
    while (group && group->depth > 1)
        group = group->parent;
    pointer->kind = "chunk";
    pointer->name = label ? label->name : NULL;
    pointer->address = address_of_chunk(search->chunks, chunk);
    pointer->size = size_of_chunk(search->chunks, chunk);
    const struct slot *slot = slot_in_node(&search->typing, chunk, pointer->offset);
    if (slot && slot->field && !is_node_a_guess(&search->typing, chunk))
        pointer->field = slot->field->label.name;
    if (group)
        pointer->root = group->holder ? group->holder->name : group->label->name;
}

static const struct label *label_variable(struct analysis *analysis, const struct area *area,
                                          uint64_t *offset)
{
    bool is_global = area->kind == AREA_GLOBALS;
    const char *kind = is_global ? "global" : "thread_local";
    struct data_symbol symbol = { .address = (is_global ? area->range.start : 0) + *offset };
    name_data(area->module, !is_global, &symbol, 1, &analysis->scratch);
    *offset = symbol.name ? symbol.address - symbol.start : 0;
    return symbol.name ? new_label(analysis, kind, "%s", symbol.name)
                       : new_label(analysis, kind, "%s+%#" PRIx64, basename(area->module->path),
                                   symbol.address - (is_global ? area->module->bias : 0));
}

static const struct label *label_stack(struct analysis *analysis, int system_id)
{
    for (size_t i = 0; i < analysis->snapshot->thread_count; i++) {
        const struct profalloc_thread *thread = analysis->snapshot->threads[i];
        if (thread->system_id == system_id && !thread->has_ended)
            return new_label(analysis, "stack", "the stack of thread T%" PRIu64 " (%s)",
                             thread->number, thread->name);
    }
    return new_label(analysis, "stack", "the stack of thread %d", system_id);
}

/* An area that points to no live chunk has not been made a root, and so has no name yet. */
static void name_area(struct analysis *analysis, uint32_t node, struct dangling_pointer *pointer)
{
    const struct area *area = analysis->survey->areas.items;
    while (area->node != node)
        area++;
    const struct label *label;
    bool has_offset = area->kind == AREA_MAPPING;
    if (area->kind == AREA_GLOBALS || area->kind == AREA_THREAD_LOCALS) {
        label = label_variable(analysis, area, &pointer->offset);
        has_offset = true;
    } else if (area->kind == AREA_MAPPING) {
        label = new_label(analysis, "mapping", "the mapping at %#" PRIx64, area->range.start);
    } else if (area->kind == AREA_EPOLL) {
        label = new_label(analysis, "kernel", "an event of epoll descriptor %d", area->descriptor);
    } else if (area->kind == AREA_DESCRIPTOR) {
        label = new_label(analysis, "thread_local", "value of a pthread key");
    } else if (area->thread) {
        label = label_stack(analysis, area->thread->system_id);
    } else {
        label = new_label(analysis, "stack", "a thread that is starting or has ended");
    }
    pointer->kind = label->kind;
    pointer->name = label->name;
    pointer->offset = has_offset ? pointer->offset : 0;
}

/* What lasts is the likeliest culprit: a stack may only have a stale copy, and nothing can read a
 * chunk that has leaked. */
static int suspicion(const struct dangling_pointer *pointer)
{
    if (strcmp(pointer->kind, "chunk") == 0)
        return pointer->root ? 2 : 0;
    return strcmp(pointer->kind, "stack") == 0 ? 1 : 3;
}

static bool is_listed_before(const void *first, const void *second, const void *unused)
{
    const struct dangling_pointer *a = first, *b = second;
    (void)unused;
    return suspicion(a) != suspicion(b) ? suspicion(a) > suspicion(b) : a->address < b->address;
}

static void list_pointers(struct holder_search *search, const struct freed_block *block,
                          struct fault *fault)
{
    struct analysis *analysis = search->analysis;
    struct list pointers = { 0 };
    for (size_t is_in_heap = 0; is_in_heap < 2; is_in_heap++) {
        const struct sighting *seen = block->sightings[is_in_heap];
        fault->pointers_found += block->counts[is_in_heap];
        for (size_t i = 0; i < LESSER(block->counts[is_in_heap], MOST_SIGHTINGS); i++) {
            struct dangling_pointer *pointer = NEW(analysis->arena, struct dangling_pointer, 1);
            pointer->offset = seen[i].offset;
            if (is_in_heap)
                name_chunk(search, seen[i].node, pointer);
            else
                name_area(analysis, seen[i].node, pointer);
            /* One stack often has several copies, which say no more than the first. */
            if (suspicion(pointer) == 1 && i != 0 && seen[i - 1].node == seen[i].node)
                fault->pointers_found--;
            else
                append(analysis->arena, &pointers, pointer);
        }
    }
    pfa_sort(&analysis->scratch, pointers.items, pointers.count, is_listed_before, NULL);
    pointers.count = LESSER(pointers.count, MOST_LISTED);
    PUBLISH_LIST(fault, pointers, pointer_count, pointers);
    fault->was_scanned = true;
}

void name_dangling_pointers(struct holder_search *search)
{
    const struct profalloc_guards *guards = search->analysis->snapshot->guards;
    for (size_t i = 0; i < count_faults(guards); i++) {
        struct fault *fault = (struct fault *)guards->faults[i];
        const struct freed_block *block = block_at(&search->analysis->survey->freed, fault->block);
        if (block && fault->events[FREED])
            list_pointers(search, block, fault);
    }
}
