/* Turns the heap and each area into nodes of the graph. */
#include "profile/command/scan/survey.h"

#include "profile/command/query/query.h"
#include "profile/command/scan/process/areas.h"
#include "profile/command/scan/process/pointers.h"
#include "profile/command/scan/resources.h"

#include <string.h>

/* They may have to come from a disk, while the process waits. */
#define MOST_SHARED_FILE_BYTES (32 * MIB)

static void note_slab(const struct census_slab *slab, void *context)
{
    struct survey *survey = context;
    add_slab(&survey->chunks, slab->start, slab->chunk_size, slab->capacity, slab->live);
    for (size_t i = 0; (i = bitmap_find(slab->sampled, i, slab->capacity, true)) < slab->capacity;
         i++)
        *APPEND(survey->samples, survey->sample_count) =
            (struct located_sample){ .address = slab->start + i * slab->chunk_size,
                                     .sample = slab->samples[i] };
}

static void note_own_range(struct address_range range, void *context)
{
    add_area(&((struct survey *)context)->areas, AREA_OWN, range.start, range.end);
}

static void note_kept_pointer(uint64_t value, void *context)
{
    struct survey *survey = context;
    *APPEND(survey->kept_pointers, survey->kept_pointer_count) = value;
}

static void note_freed_block(struct address_range range, void *context)
{
    add_freed_block(&((struct survey *)context)->freed, range);
}

struct census_observer survey_observer(struct survey *survey)
{
    return (struct census_observer){ .slab = note_slab,
                                     .own_range = note_own_range,
                                     .kept_pointer = note_kept_pointer,
                                     .freed_block = note_freed_block,
                                     .context = survey };
}

static int compare_stacks(const void *first, const void *second)
{
    const struct unused_stack *a = first, *b = second;
    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

static void list_unused_stacks(struct pointer_search *search, const struct areas *areas)
{
    search->unused_stacks = NEW_ARRAY(struct unused_stack, 1);
    for (size_t i = 0; i < areas->count; i++) {
        const struct area *area = &areas->items[i];
        /* The area before it is the rest of the same stack. */
        if (area->kind == AREA_BELOW_STACK && area->range.start != area->range.end)
            *APPEND(search->unused_stacks, search->unused_stack_count) =
                (struct unused_stack){ area->range, area->thread->stack_pointer, area[-1].range.end,
                                       i, false };
    }
    qsort(search->unused_stacks, search->unused_stack_count, sizeof *search->unused_stacks,
          compare_stacks);
}

static const struct area_part *first_part_of(const struct areas *areas, size_t area)
{
    size_t low = 0;
    for (size_t high = areas->part_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (areas->parts[middle].area < area)
            low = middle + 1;
        else
            high = middle;
    }
    return &areas->parts[low];
}

/* Whether what could not be read there may hold pointers. */
static bool is_loss(const struct page_reader *reader, const struct area *area,
                    const struct target_mapping *mapping)
{
    /* A core leaves out the globals that were not written to. */
    if (reader->target->kind == TARGET_CORE)
        return mapping->is_writable && area->kind != AREA_GLOBALS;
    /* What fails in a file's mapping lies past the file's end. Only a page map tells of guards. */
    return area->kind == AREA_SKIPPED ||
           (mapping->inode == 0 && (reader->page_map >= 0 || !mapping->is_readable));
}

static void search_part(struct survey *survey, struct pointer_search *search,
                        const struct area_part *part)
{
    const struct area *area = &survey->areas.items[part->area];
    const struct target_mapping *mapping = part->mapping;
    search->reader->unread_bytes = 0;
    if (area->kind == AREA_SKIPPED)
        search->reader->unread_bytes = part->range.end - part->range.start;
    else if (!mapping->is_shared)
        search_range(search, part->range, area->range.start, PRIVATE_PAGES);
    else if (!search_shared_file(search, part, area->range.start, &survey->shared_file_budget))
        search_range(search, part->range, area->range.start, MAPPED_PAGES);
    if (search->reader->unread_bytes == 0 || !is_loss(search->reader, area, mapping))
        return;
    survey->unread_bytes += search->reader->unread_bytes;
    if (*mapping->path == '/')
        survey->unread_file = mapping->path;
}

/* If every chunk is a sample, their births tell which are inherited. */
static void search_inherited_samples(struct survey *survey, struct pointer_search *search)
{
    if (survey->lists_inherited_chunks || survey->sample_count != survey->chunks.count)
        return;
    survey->lists_inherited_chunks = true;
    for (size_t i = 0; i < survey->sample_count; i++) {
        if (survey->samples[i].sample.birth <= survey->target->root.threads_lost_at)
            add_edge(search->graph, 0, survey->samples[i].chunk, false);
    }
}

/* A thread that sleeps in libc got there by a call, which no vector register survives. They still
 * have whatever was last copied through them, such as the pointer to a leak. */
static void search_registers(const struct survey *survey, struct pointer_search *search,
                             const struct still_thread *thread)
{
    bool sleeps_in_libc =
        thread->system_call >= survey->libc.start && thread->system_call < survey->libc.end;
    for (size_t i = 0; i < (sleeps_in_libc ? thread->general_count : thread->value_count); i++)
        search_value(search, survey->threads.values[thread->first_value + i]);
}

static struct address_range find_libc(const struct list *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        const struct loaded_module *module = modules->items[i];
        if (strstr(module->path, "/libc.so.6") || strstr(module->path, "/libc-2."))
            return (struct address_range){ module->start, module->end };
    }
    return (struct address_range){ 0 };
}

static void search_area(struct survey *survey, struct pointer_search *search, size_t index)
{
    const struct areas *areas = &survey->areas;
    struct area *area = &areas->items[index];
    search->counts_ends =
        area->kind != AREA_STACK && area->kind != AREA_BELOW_STACK && area->kind != AREA_LOST_STACK;
    search->keeps_repeats = area->kind == AREA_GLOBALS || area->kind == AREA_THREAD_LOCALS;
    if (area->kind == AREA_STACK)
        search_registers(survey, search, area->thread);
    for (size_t i = 0; area->kind == AREA_NEW_THREADS && i < survey->kept_pointer_count; i++)
        search_value(search, survey->kept_pointers[i]);
    if (area->kind == AREA_INHERITED)
        search_inherited_samples(survey, search);
    if (area->kind == AREA_EPOLL)
        search_epoll(search, survey->running_thread_id, area->descriptor);
    for (const struct area_part *part = first_part_of(areas, index);
         part < areas->parts + areas->part_count && part->area == index; part++)
        search_part(survey, search, part);
    area->node = end_searched_node(search);
}

void complete_survey(struct survey *survey)
{
    struct target *target = survey->target;
    struct areas *areas = &survey->areas;
    if (!number_chunks(&survey->chunks))
        GIVE_UP("cannot scan: the allocator's records are damaged; its slabs overlap");
    for (size_t i = 0; i < survey->sample_count; i++)
        survey->samples[i].chunk = chunk_at(&survey->chunks, survey->samples[i].address);
    survey->modules = list_loaded_modules(target, &target->arena);
    survey->libc = find_libc(&survey->modules);
    struct pointer_search search = { .chunks = &survey->chunks,
                                     .modules = &survey->modules,
                                     .reader = open_page_reader(target),
                                     .graph = &survey->graph,
                                     .first_words = &survey->first_words,
                                     .freed = &survey->freed,
                                     .has_spare_bytes = survey->is_heap_prepared };
    if (target->root.threads_lost_in_forks != 0)
        add_area(areas, AREA_INHERITED, survey->inherited.start, survey->inherited.end);
    survey->lists_inherited_chunks = survey->inherited.start != 0;
    find_areas(areas, search.reader, &survey->modules, &survey->threads);
    add_area(areas, AREA_NEW_THREADS, 0, 0);
    list_unused_stacks(&search, areas);
    begin_search(&search);

    survey->shared_file_budget = MOST_SHARED_FILE_BYTES;
    survey->heap_parts = search_heap(&search);
    survey->unread_bytes = search.reader->unread_bytes;
    for (size_t i = 0; i < areas->count; i++) {
        enum area_kind kind = areas->items[i].kind;
        if (kind != AREA_OWN && kind != AREA_PADDING && kind != AREA_ENDED_STACK &&
            kind != AREA_BELOW_STACK)
            search_area(survey, &search, i);
    }
    for (size_t i = 0; i < search.unused_stack_count; i++) {
        if (search.unused_stacks[i].is_in_use)
            search_area(survey, &search, search.unused_stacks[i].area);
    }
    free_array(search.unused_stacks);
    close_page_reader(search.reader);
}

void free_survey(struct survey *survey)
{
    free_threads(&survey->threads);
    free_chunks(&survey->chunks);
    free_array(survey->samples);
    free_areas(&survey->areas);
    free_array(survey->kept_pointers);
    free_array(survey->freed.items);
    free_graph(&survey->graph);
    free_array(survey->first_words.number_of_chunk);
    free_first_words(&survey->first_words);
}
