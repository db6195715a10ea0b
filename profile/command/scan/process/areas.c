/* Lays stacks, thread-locals and globals over the mappings. What none of them takes stays a root as
 * part of its mapping, so a mistake in finding them costs a name and never a pointer. */
#include "profile/command/scan/process/areas.h"

#include "profile/command/scan/graph/chunks.h"
#include "profile/command/scan/process/descriptor.h"
#include "profile/command/scan/process/pages.h"
#include "profile/command/scan/resources.h"
#include "profile/support/parse.h"

#include <stdlib.h>
#include <string.h>

struct area *add_area(struct areas *areas, enum area_kind kind, uint64_t start, uint64_t end)
{
    struct area *area = APPEND(areas->items, areas->count);
    *area = (struct area){ .kind = kind, .range = { start, GREATER(start, end) }, .node = NO_NODE };
    return area;
}

void free_areas(struct areas *areas)
{
    free_array(areas->items);
    free_array(areas->parts);
}

/* To read a device's memory may change it. */
static bool may_hold_pointers(const struct target_mapping *mapping)
{
    const char *path = mapping->path;
    if (starts_with(path, "[v") ||
        (starts_with(path, "anon_inode:") && strcmp(path, "anon_inode:[io_uring]") != 0) ||
        (starts_with(path, "/dev/") && !starts_with(path, "/dev/zero") &&
         !starts_with(path, "/dev/shm/") && !starts_with(path, "/dev/hugepages/")))
        return false;
    return mapping->is_writable || *path != '/' || !(mapping->is_shared || mapping->is_executable);
}

static void add_stack(struct areas *areas, const struct still_thread *thread,
                      struct address_range stack)
{
    /* On a coroutine's or a signal's stack, there is no telling how much of its own it uses. */
    uint64_t used_from = align_down(thread->stack_pointer - RED_ZONE, sizeof(uint64_t));
    if (used_from < stack.start || used_from >= stack.end)
        used_from = stack.start;
    add_area(areas, AREA_STACK, used_from, stack.end)->thread = thread;
    add_area(areas, AREA_BELOW_STACK, stack.start, used_from)->thread = thread;
}

static void add_block_table(struct areas *areas, enum area_kind kind, uint64_t thread_pointer)
{
    uint64_t address = thread_pointer + BLOCK_TABLE_OFFSET;
    add_area(areas, kind, address, address + sizeof(uint64_t));
}

/* Returns how far a thread pointer is from its descriptor's landmark, or 0 if that is not known. */
static uint64_t add_threads(struct areas *areas, struct target *target, const struct list *modules,
                            const struct still_threads *threads, struct address_range main_stack)
{
    struct list with_locals = modules_with_thread_locals(target, modules);
    uint64_t *blocks = NEW_ARRAY(uint64_t, with_locals.count), distance = 0;
    bool has_main = false;
    for (const struct still_thread *thread = threads->items;
         thread < threads->items + threads->count; thread++) {
        struct descriptor descriptor = descriptor_of(target, thread);
        bool is_main = descriptor.stack.end == 0 && thread->system_id == target->process_id;
        has_main |= is_main;
        add_stack(areas, thread, is_main ? main_stack : descriptor.stack);
        if (descriptor.landmark == 0)
            continue;
        distance = thread->thread_pointer - descriptor.landmark;
        add_area(areas, AREA_DESCRIPTOR, descriptor.landmark - FIRST_KEYS_SIZE,
                 descriptor.landmark + KEY_TABLE_SIZE);
        add_block_table(areas, AREA_DESCRIPTOR, thread->thread_pointer);
        for (size_t i = find_thread_local_blocks(target, thread, blocks, with_locals.count); i--;) {
            const struct loaded_module *module = with_locals.items[i];
            add_area(areas, AREA_THREAD_LOCALS, blocks[i], blocks[i] + module->tls_size)->module =
                module;
        }
    }
    free_array(blocks);
    areas->lost_stack_count = !has_main; /* Its stack stays a root, as a mapping. */
    return distance;
}

/* Its frames and thread-locals are dead. What it returned waits for a join, and glibc keeps its
 * table of blocks. */
static void add_ended_thread(struct areas *areas, struct descriptor descriptor, uint64_t distance)
{
    enum { REST_OF_DESCRIPTOR = 1024 };
    add_area(areas, AREA_ENDED_STACK, descriptor.stack.start, descriptor.stack.end);
    add_block_table(areas, AREA_ENDED_THREAD, descriptor.landmark + distance);
    if (!descriptor.is_released)
        add_area(areas, AREA_ENDED_THREAD, descriptor.landmark - FIRST_KEYS_SIZE,
                 LESSER(descriptor.landmark + REST_OF_DESCRIPTOR, descriptor.stack.end));
}

/* A stack's top need not be its mapping's, since the kernel merges neighbours. A stack without a
 * guard may be the program's own memory, and in another use by now. */
static void find_ended_threads(struct areas *areas, struct page_reader *reader,
                               const struct area_part *part, uint64_t distance)
{
    for (uint64_t at = part->range.start; at < part->range.end; at = reader->end) {
        read_run(reader, at, part->range.end, PRIVATE_PAGES);
        for (size_t i = 0; reader->bytes && i < reader->end - at; i += sizeof(uint64_t)) {
            if (LIKELY(!is_landmark(at + i, word_at(reader->bytes + i))))
                continue;
            struct descriptor descriptor = descriptor_at(reader->target, at + i);
            if (!descriptor.has_guard || descriptor.stack.start < part->range.start ||
                descriptor.stack.end > part->range.end)
                continue;
            areas->lost_stack_count += !descriptor.has_ended;
            if (descriptor.has_ended)
                add_ended_thread(areas, descriptor, distance);
            else
                add_area(areas, AREA_LOST_STACK, descriptor.stack.start, descriptor.stack.end);
        }
    }
}

static int compare_addresses(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static int compare_parts(const void *first, const void *second)
{
    const struct area_part *a = first, *b = second;
    if (a->area != b->area)
        return a->area < b->area ? -1 : 1;
    return compare_addresses(&a->range.start, &b->range.start);
}

/* Every area's start and end, in order and once each. */
static uint64_t *list_borders(const struct areas *areas, size_t *count)
{
    uint64_t *borders = NEW_ARRAY(uint64_t, 2 * areas->count);
    for (size_t i = 0; i < areas->count; i++) {
        borders[2 * i] = areas->items[i].range.start;
        borders[2 * i + 1] = areas->items[i].range.end;
    }
    qsort(borders, 2 * areas->count, sizeof *borders, compare_addresses);
    *count = 0;
    for (size_t i = 0; i < 2 * areas->count; i++) {
        if (i == 0 || borders[i] != borders[i - 1])
            borders[(*count)++] = borders[i];
    }
    return borders;
}

static void make_parts(struct areas *areas)
{
    for (struct area *area = areas->items; area < areas->items + areas->count; area++) {
        area->range.start = align_down(area->range.start, sizeof(uint64_t));
        area->range.end = align_down(area->range.end, sizeof(uint64_t));
    }
    size_t count;
    uint64_t *borders = list_borders(areas, &count);
    struct area_part *parts = NEW_ARRAY(struct area_part, count);
    for (size_t i = 0; i < areas->count; i++) {
        const struct area *area = &areas->items[i];
        const uint64_t *border =
            bsearch(&area->range.start, borders, count, sizeof *borders, compare_addresses);
        for (; *border < area->range.end; border++) {
            struct area_part *part = &parts[border - borders];
            if (part->range.end == 0 || area->kind > areas->items[part->area].kind)
                part->area = i;
            part->range = (struct address_range){ border[0], border[1] };
            part->mapping = area->mapping ? area->mapping : part->mapping;
        }
    }
    free_array(borders);
    free_array(areas->parts);
    areas->parts = parts;
    areas->part_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].mapping)
            parts[areas->part_count++] = parts[i];
    }
    qsort(parts, areas->part_count, sizeof *parts, compare_parts);
}

void find_areas(struct areas *areas, struct page_reader *reader, const struct list *modules,
                const struct still_threads *threads)
{
    struct target_mappings mappings = reader->target->mappings(reader->target);
    struct address_range main_stack = { 0 };
    struct reservations reservations = { .reader = reader };
    for (size_t i = 0; i < mappings.count; i++) {
        const struct target_mapping *mapping = mappings.items[i];
        enum prospect prospect =
            may_hold_pointers(mapping) ? prospect_of(&reservations, mapping) : NEVER_USED;
        if (prospect != NEVER_USED)
            add_area(areas, prospect == TOO_SPARSE ? AREA_SKIPPED : AREA_MAPPING, mapping->start,
                     mapping->end)
                ->mapping = mapping;
        if (strcmp(mapping->path, "[stack]") == 0)
            main_stack = (struct address_range){ mapping->start, mapping->end };
    }
    for (size_t i = 0; i < modules->count; i++) {
        const struct loaded_module *module = modules->items[i];
        add_area(areas, AREA_GLOBALS, module->start, module->end)->module = module;
        for (size_t j = 0; j < module->padding_count; j++)
            add_area(areas, AREA_PADDING, module->paddings[j].start, module->paddings[j].end);
    }
    uint64_t distance = add_threads(areas, reader->target, modules, threads, main_stack);
    make_parts(areas);
    for (size_t i = 0; i < areas->part_count && distance != 0; i++) {
        const struct area_part *part = &areas->parts[i];
        if (areas->items[part->area].kind == AREA_MAPPING && part->mapping->is_writable &&
            !part->mapping->is_shared && *part->mapping->path != '/')
            find_ended_threads(areas, reader, part, distance);
    }
    reader->unread_bytes = 0;
    make_parts(areas);
}
