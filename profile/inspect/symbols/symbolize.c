/* Gathers the distinct places in the stacks, looks each up once, module by module, and then builds
 * the stacks from the places' frames. */
#include "profile/inspect/symbols/symbolize.h"

#include "profile/inspect/symbols/elf/locate.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/paths.h"

struct module_places {
    struct module_copy *copy; /* NULL for generated code */
    struct list places;
    struct map *known;      /* in the cache, or NULL */
    struct list new_places; /* those that are not in it */
};

/* A stack, and the return addresses that it is made from. */
struct pending_stack {
    struct profalloc_stack *stack;
    const struct stack *copy;
};

struct symbolizer {
    struct arena *arena;  /* for the results */
    struct arena scratch; /* for what ends with the call */
    struct map stacks_by_id, places_by_frame, modules_by_id;
    struct list pending_stacks, module_places;
    struct list frames, modules; /* public ones */
    struct target *target;
    struct symbol_cache *cache;
    struct lookup lookup;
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
    module->copy = pfa_copy_module(&work->scratch, work->target, id);
    /* Readers such as pprof take the first module for the program. */
    if (module->copy && module->copy->record.is_main_program) {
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
    struct pending_stack *pending = ARENA_NEW(&work->scratch, struct pending_stack, 1);
    stack = ARENA_NEW(work->arena, struct profalloc_stack, 1);
    if (!stack || !pending || !pfa_map_put(&work->scratch, &work->stacks_by_id, id, stack) ||
        !pfa_list_append(&work->scratch, &work->pending_stacks, pending))
        return NULL;
    *stack = (struct profalloc_stack){ .id = id,
                                       .is_truncated = copy->end != STACK_WHOLE,
                                       .is_folded = copy->end == STACK_FOLDED,
                                       .is_too_deep = copy->end == STACK_TOO_DEEP };
    *pending = (struct pending_stack){ stack, copy };
    for (size_t i = 0; i < copy->depth; i++) {
        if (!place_of(work, copy->frames[i]))
            return NULL;
    }
    return stack;
}

static void look_up_module(struct symbolizer *work, struct module_places *module)
{
    if (module == pfa_map_get(&work->modules_by_id, 0))
        pfa_name_generated_places(work->target, places_in(&module->places), &work->lookup.names);
    if (!module->copy)
        return;
    pfa_correct_module_path(&work->scratch, module->copy);
    module->known = work->cache ? pfa_cached_places(work->cache, &module->copy->record) : NULL;
    for (size_t i = 0; i < module->places.count; i++) {
        struct place *place = module->places.items[i];
        if (!module->known || !pfa_recall_place(module->known, place, &work->lookup.names))
            pfa_list_append(&work->scratch, &module->new_places, place);
    }
    if (module->new_places.count == 0)
        return;
    struct arena scratch = { 0 };
    struct module_files files = pfa_open_module_files(&scratch, module->copy);
    pfa_look_up_places(&work->lookup, module->copy->record.path, files.loaded, files.debug,
                       places_in(&module->new_places));
    /* The files may be there next time. */
    if (!files.loaded && !files.debug)
        module->known = NULL;
    pfa_close_module_files(files);
    pfa_arena_free(&scratch);
}

static void look_up_places(struct symbolizer *work)
{
    if (work->cache && (work->cache->bytes > SYMBOL_CACHE_LIMIT || work->cache->arena.has_failed))
        pfa_symbol_cache_free(work->cache);
    for (size_t i = 0; i < work->module_places.count; i++)
        look_up_module(work, work->module_places.items[i]);
    pfa_demangle_symbols(&work->lookup.names);
    for (size_t i = 0; i < work->module_places.count; i++) {
        const struct module_places *module = work->module_places.items[i];
        for (size_t place = 0; module->known && place < module->new_places.count; place++)
            pfa_remember_place(work->cache, module->known, module->new_places.items[place]);
    }
}

static const struct profalloc_module *publish_module(struct symbolizer *work,
                                                     const struct module_copy *copy)
{
    const struct module *record = &copy->record;
    struct profalloc_module *module = ARENA_NEW(work->arena, struct profalloc_module, 1);
    if (!module)
        return NULL;
    *module = (struct profalloc_module){
        .index = work->modules.count,
        .path = JOINED(work->arena, record->path),
        .build_id = pfa_build_id_text(work->arena, record->build_id, record->build_id_size),
        .start = record->start,
        .end = record->end,
        .is_unloaded = !copy->is_loaded,
        .code_start = record->code_start,
        .code_end = record->code_end,
        .code_offset = record->code_offset,
    };
    return pfa_list_append(work->arena, &work->modules, module) ? module : NULL;
}

static bool publish_frames(struct symbolizer *work, const struct module_places *owner)
{
    const struct profalloc_module *module = owner->copy ? publish_module(work, owner->copy) : NULL;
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
                .address = place->offset + (owner->copy ? owner->copy->record.bias : 0),
                .module = module,
                .offset = place->offset,
                .is_inlined = level < place->inlined_count,
            };
            const struct source_frame *source =
                frame->is_inlined ? &place->inlined[level] : &place->outer;
            pfa_describe_frame(&work->lookup, frame, source);
            pfa_list_append(work->arena, &work->frames, frame);
        }
    }
    return !work->arena->has_failed;
}

static const struct place *known_place(const struct symbolizer *work, uint64_t frame)
{
    return pfa_map_get(&work->places_by_frame, frame);
}

static bool finish_stack(struct symbolizer *work, const struct pending_stack *pending,
                         const enum frame_role *roles)
{
    struct profalloc_stack *stack = pending->stack;
    const struct stack *copy = pending->copy;
    size_t count = copy->depth;
    for (size_t i = 0; i < copy->depth; i++)
        count += known_place(work, copy->frames[i])->inlined_count;
    const struct profalloc_frame **frames =
        ARENA_NEW(work->arena, const struct profalloc_frame *, count);
    if (!frames)
        return false;
    stack->frames = frames;
    stack->frame_count = count;
    for (size_t i = 0; i < copy->depth; i++) {
        const struct place *place = known_place(work, copy->frames[i]);
        for (size_t level = 0; level <= place->inlined_count; level++)
            *frames++ = &place->frames[level];
    }
    pfa_choose_origin(stack, roles);
    return true;
}

static bool symbolize(struct symbolizer *work, const struct stack *const *copies, size_t count,
                      struct symbolized *result)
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
    look_up_places(work);
    for (size_t i = 0; i < work->module_places.count; i++) {
        if (!publish_frames(work, work->module_places.items[i]))
            return false;
    }
    const struct profalloc_frame *const *frames = (const void *)work->frames.items;
    const enum frame_role *roles = pfa_find_roles(&work->scratch, frames, work->frames.count,
                                                  pfa_copy_wrappers(&work->scratch, work->target));
    for (size_t i = 0; i < work->pending_stacks.count; i++) {
        if (!roles || !finish_stack(work, work->pending_stacks.items[i], roles))
            return false;
    }
    *result = (struct symbolized){
        .stacks = stacks,
        .frames = frames,
        .frame_count = work->frames.count,
        .modules = (const struct profalloc_module *const *)work->modules.items,
        .module_count = work->modules.count,
    };
    return true;
}

bool pfa_symbolize_target(struct arena *arena, struct target *target,
                          const struct symbol_source *source, const struct stack *const *stacks,
                          size_t count, struct symbolized *result)
{
    struct symbolizer work = { .arena = arena,
                               .target = target,
                               .cache = source ? source->cache : NULL };
    work.lookup = pfa_start_lookup(arena, &work.scratch, source ? source->detail : SYMBOL_LINES);
    bool is_done = symbolize(&work, stacks, count, result);
    pfa_arena_free(&work.scratch);
    return is_done;
}
