/* Gathers the distinct places in the stacks, looks each up once, module by module, and then builds
 * the stacks from the places' frames. */
#include "profile/inspect/symbols/symbolize.h"

#include "profile/inspect/symbols/demangle.h"
#include "profile/inspect/symbols/elf/locate.h"
#include "profile/inspect/symbols/elf/symbols.h"
#include "profile/inspect/symbols/heading.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/symbols/tools/lines.h"

#include <limits.h>
#include <unistd.h>

struct module_places {
    const struct module *record; /* NULL for generated code */
    struct list places;
};

/* A stack, and the place of each of its return addresses. */
struct pending_stack {
    struct profalloc_stack *stack;
    size_t depth;
    const struct place *places[];
};

struct symbolizer {
    struct arena *arena;  /* for the results */
    struct arena scratch; /* for what ends with the call */
    struct map stacks_by_id, places_by_frame, modules_by_id;
    struct list pending_stacks, module_places;
    struct list frames, modules; /* public ones */
    struct names names;
    struct line_tools tools;
    const char *working_directory;
};

static struct module_places *module_places_of(struct symbolizer *work, uint32_t id)
{
    struct module_places *module = pfa_map_get(&work->modules_by_id, id);
    if (module)
        return module;
    module = ARENA_NEW(&work->scratch, struct module_places, 1);
    if (!module || !pfa_map_put(&work->scratch, &work->modules_by_id, id, module) ||
        !pfa_list_append(&work->scratch, &work->module_places, module))
        return NULL;
    module->record = pfa_module_by_id(id);
    /* Readers such as pprof take the first module for the program. */
    if (module->record && module->record->is_main_program) {
        work->module_places.items[work->module_places.count - 1] = work->module_places.items[0];
        work->module_places.items[0] = module;
    }
    return module;
}

static const struct place *place_of(struct symbolizer *work, uint64_t frame)
{
    struct place *place = pfa_map_get(&work->places_by_frame, frame);
    if (place)
        return place;
    struct module_places *module = module_places_of(work, frame_module_id(frame));
    place = ARENA_NEW(&work->scratch, struct place, 1);
    if (!module || !place || !pfa_map_put(&work->scratch, &work->places_by_frame, frame, place) ||
        !pfa_list_append(&work->scratch, &module->places, place))
        return NULL;
    place->offset = frame_offset(frame);
    return place;
}

/* Its frames come later. */
static const struct profalloc_stack *stack_of(struct symbolizer *work, const struct stack *copy)
{
    uint32_t id = copy->id;
    struct profalloc_stack *stack = pfa_map_get(&work->stacks_by_id, id);
    if (stack)
        return stack;
    size_t depth = copy->depth;
    struct pending_stack *pending =
        pfa_arena_allocate(&work->scratch, 1, sizeof *pending + depth * sizeof *pending->places);
    stack = ARENA_NEW(work->arena, struct profalloc_stack, 1);
    if (!stack || !pending || !pfa_map_put(&work->scratch, &work->stacks_by_id, id, stack) ||
        !pfa_list_append(&work->scratch, &work->pending_stacks, pending))
        return NULL;
    *stack = (struct profalloc_stack){ .id = id,
                                       .is_truncated = copy->end != STACK_WHOLE,
                                       .is_folded = copy->end == STACK_FOLDED };
    *pending = (struct pending_stack){ stack, depth };
    for (size_t i = 0; i < depth; i++) {
        pending->places[i] = place_of(work, copy->frames[i]);
        if (!pending->places[i])
            return NULL;
    }
    return stack;
}

static bool has_lower_offset(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct place *)a)->offset < ((const struct place *)b)->offset;
}

static struct places places_in(const struct module_places *module)
{
    return (struct places){ (struct place **)module->places.items, module->places.count };
}

/* Whatever fails here, want of memory too, costs only names or lines. */
static void look_up_module(struct symbolizer *work, const struct module_places *module)
{
    struct arena scratch = { 0 };
    struct places places = places_in(module);
    if (!module->record || !pfa_sort(&scratch, places.items, places.count, has_lower_offset, NULL))
        return;
    const struct elf_file *file = pfa_open_module_file(&scratch, module->record);
    const struct elf_file *debug =
        file && file->has_lines ? NULL : pfa_open_debug_file(&scratch, module->record, file);
    const struct elf_file *with_names = debug && pfa_elf_section(debug, SHT_SYMTAB) ? debug : file;
    const struct elf_file *with_lines = debug ? debug : file;
    if (with_names)
        pfa_elf_name_places(&scratch, with_names, places, &work->names);
    /* Every stack ends in libc, whose lines would double the time of a small report. */
    if (with_lines && with_lines->has_lines && !pfa_is_standard_module(module->record->path))
        pfa_find_lines(&scratch, &work->tools, with_lines, places, &work->names);
    pfa_elf_close(file);
    pfa_elf_close(debug);
    pfa_arena_free(&scratch);
}

static const struct profalloc_module *publish_module(struct symbolizer *work,
                                                     const struct module *record)
{
    struct profalloc_module *module = ARENA_NEW(work->arena, struct profalloc_module, 1);
    if (!module)
        return NULL;
    *module = (struct profalloc_module){
        .index = work->modules.count,
        .path = record->path,
        .build_id = pfa_build_id_text(work->arena, record),
        .start = record->start,
        .end = record->end,
        .is_unloaded = !pfa_module_is_loaded(record),
    };
    return pfa_list_append(work->arena, &work->modules, module) ? module : NULL;
}

static void describe_frame(const struct symbolizer *work, struct profalloc_frame *frame,
                           const struct source_frame *source)
{
    if (source->symbol) {
        frame->symbol = source->symbol->text;
        frame->function = source->symbol->value ? source->symbol->value : frame->symbol;
    }
    if (source->file && source->file->value) {
        frame->full_path = source->file->value;
        frame->file = pfa_path_within(frame->full_path, work->working_directory);
        frame->line = source->line;
    }
}

static bool publish_frames(struct symbolizer *work, const struct module_places *owner)
{
    const struct module *record = owner->record;
    const struct profalloc_module *module = record ? publish_module(work, record) : NULL;
    bool is_standard = record && pfa_is_standard_module(record->path);
    for (size_t i = 0; i < owner->places.count; i++) {
        struct place *place = owner->places.items[i];
        struct profalloc_frame *frames =
            ARENA_NEW(work->arena, struct profalloc_frame, place->inlined_count + 1);
        if (!frames)
            return false;
        place->frames = frames;
        for (size_t level = 0; level <= place->inlined_count; level++) {
            struct profalloc_frame *frame = &frames[level];
            *frame = (struct profalloc_frame){
                .index = work->frames.count,
                .address = place->offset + (record ? record->bias : 0),
                .module = module,
                .offset = place->offset,
                .is_inlined = level < place->inlined_count,
            };
            const struct source_frame *source =
                frame->is_inlined ? &place->inlined[level] : &place->outer;
            describe_frame(work, frame, source);
            if (!place->heading && !is_standard &&
                !pfa_is_standard_function(frame->symbol, frame->full_path))
                place->heading = frame;
            pfa_list_append(work->arena, &work->frames, frame);
        }
    }
    return !work->arena->has_failed;
}

static bool finish_stack(struct arena *arena, const struct pending_stack *pending)
{
    struct profalloc_stack *stack = pending->stack;
    size_t count = pending->depth;
    for (size_t i = 0; i < pending->depth; i++)
        count += pending->places[i]->inlined_count;
    const struct profalloc_frame **frames = ARENA_NEW(arena, const struct profalloc_frame *, count);
    if (!frames)
        return false;
    stack->frames = frames;
    stack->frame_count = count;
    for (size_t i = 0; i < pending->depth; i++) {
        const struct place *place = pending->places[i];
        for (size_t level = 0; level <= place->inlined_count; level++)
            *frames++ = &place->frames[level];
        if (!stack->heading)
            stack->heading = place->heading;
    }
    if (!stack->heading && count != 0)
        stack->heading = stack->frames[0];
    stack->origin = stack->heading;
    return true;
}

static void look_up_places(struct symbolizer *work, enum symbol_detail detail)
{
    if (detail == SYMBOL_LINES) {
        work->tools = pfa_find_line_tools(&work->scratch);
        char *directory = ARENA_NEW(&work->scratch, char, PATH_MAX);
        if (directory && getcwd(directory, PATH_MAX))
            work->working_directory = directory;
    }
    for (size_t i = 0; i < work->module_places.count; i++)
        look_up_module(work, work->module_places.items[i]);
    if (detail == SYMBOL_LINES)
        pfa_demangle_symbols(&work->names);
}

static bool symbolize(struct symbolizer *work, const struct stack *const *copies, size_t count,
                      enum symbol_detail detail, struct symbolized *result)
{
    const struct profalloc_stack **stacks =
        ARENA_NEW(work->arena, const struct profalloc_stack *, count);
    if (!stacks)
        return false;
    for (size_t i = 0; i < count; i++) {
        stacks[i] = stack_of(work, copies[i]);
        if (!stacks[i])
            return false;
    }
    look_up_places(work, detail);
    for (size_t i = 0; i < work->module_places.count; i++) {
        if (!publish_frames(work, work->module_places.items[i]))
            return false;
    }
    for (size_t i = 0; i < work->pending_stacks.count; i++) {
        if (!finish_stack(work->arena, work->pending_stacks.items[i]))
            return false;
    }
    *result = (struct symbolized){
        .stacks = stacks,
        .frames = (const struct profalloc_frame *const *)work->frames.items,
        .frame_count = work->frames.count,
        .modules = (const struct profalloc_module *const *)work->modules.items,
        .module_count = work->modules.count,
    };
    return true;
}

bool pfa_symbolize_copies(struct arena *arena, const struct stack *const *stacks, size_t count,
                          enum symbol_detail detail, struct symbolized *result)
{
    struct symbolizer work = { .arena = arena, .names.arena = arena, .working_directory = "" };
    bool is_done = symbolize(&work, stacks, count, detail, result);
    pfa_arena_free(&work.scratch);
    return is_done;
}

struct stack *pfa_stack_in_arena(struct arena *arena, uint32_t id)
{
    size_t depth = pfa_stack_copy(id, NULL, 0).depth;
    struct stack *copy = pfa_arena_allocate(arena, 1, sizeof *copy + depth * sizeof(uint64_t));
    if (copy)
        *copy = pfa_stack_copy(id, (uint64_t *)(copy + 1), depth);
    return copy;
}

bool pfa_symbolize(struct arena *arena, const uint32_t *stack_ids, size_t count,
                   enum symbol_detail detail, struct symbolized *result)
{
    const struct stack **stacks = ARENA_NEW(arena, const struct stack *, count);
    for (size_t i = 0; stacks && i < count; i++) {
        struct stack *copy = pfa_stack_in_arena(arena, stack_ids[i]);
        if (!copy)
            return false;
        copy->id = stack_ids[i];
        stacks[i] = copy;
    }
    return stacks && pfa_symbolize_copies(arena, stacks, count, detail, result);
}
