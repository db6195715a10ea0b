/* Records are found by 64-bit hashes, which a million stacks share once in thirty million tries. */
#include "profile/command/growth/catalog.h"

#include "profile/support/parse.h"

enum {
    MOST_PLACES = 4096, /* later modules stay where they are, and /debug/pprof/symbol skips them */
    PLACE_ALIGNMENT = 2 * MIB,
    /* A location, its line and its function; or a mapping. Texts come on top. */
    PPROF_RECORD_SIZE = 96,
    PPROF_TEXT_OVERHEAD = 4,
    PPROF_ESCAPE_SIZE = sizeof "\\xNN" - 1,
};

/* Above every address that a process can have. */
#define FIRST_MOVED_ADDRESS ((uint64_t)1 << 58)

struct placement {
    const char *name;
    uint64_t start, end;
    uint64_t start_offset; /* `start` as the module's file has it */
};

uint64_t mix_key(uint64_t key, uint64_t more)
{
    /* 2^64 over the golden ratio. The high half of the product brings in every bit. */
    unsigned __int128 product = (unsigned __int128)((key ^ more) + 1) * 0x9e3779b97f4a7c15;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + key;
}

uint64_t text_key(const char *text)
{
    size_t length = text ? strlen(text) : 0;
    uint64_t key = mix_key(text != NULL, length << 1);
    for (size_t start = 0; start < length; start += sizeof key) {
        uint64_t word = 0;
        memcpy(&word, text + start, LESSER(sizeof word, length - start));
        key = mix_key(key, word);
    }
    return key;
}

static uint64_t module_key(const struct profalloc_module *module)
{
    return *module->build_id ? text_key(module->build_id)
                             : mix_key(text_key(module->path), module->end - module->start);
}

static uint64_t offset_of(const struct profalloc_frame *frame)
{
    return frame->module ? frame->offset : frame->address;
}

/* Without inlined frames, so that it does not depend on how much a symbolizer found. */
uint64_t stack_key(const struct profalloc_stack *stack)
{
    uint64_t key = mix_key(0, stack->is_folded ? 2 : stack->is_truncated != 0), code = 0;
    const struct profalloc_module *module = NULL;
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        if (frame->module != module)
            code = (module = frame->module) ? module_key(module) : 0;
        if (!frame->is_inlined)
            key = mix_key(mix_key(key, code), offset_of(frame));
    }
    return key;
}

static struct placement *place_within(const struct address_space *places, uint64_t start,
                                      uint64_t end)
{
    for (size_t i = 0; i < places->list.count; i++) {
        struct placement *place = places->list.items[i];
        if (start < place->end && place->start < end)
            return place;
    }
    return NULL;
}

const char *find_place(const struct address_space *places, uint64_t address, uint64_t *offset)
{
    const struct placement *place = place_within(places, address, address + 1);
    if (!place)
        return NULL;
    *offset = address - place->start + place->start_offset;
    return place->name;
}

static uint64_t start_for(struct address_space *places, const struct profalloc_module *module)
{
    uint64_t key = module_key(module), start = module->start, size = module->end - module->start;
    struct placement *place = pfa_map_get(&places->by_key, key);
    if (place || places->list.count == MOST_PLACES)
        return place ? place->start : start;
    if (place_within(places, start, module->end)) {
        start = FIRST_MOVED_ADDRESS + places->moved_bytes + start % PLACE_ALIGNMENT;
        places->moved_bytes += align_up(size, PLACE_ALIGNMENT) + PLACE_ALIGNMENT;
    }
    const char *name = base_name(module->path);
    place = record_for(&places->arena, &places->by_key, &places->list, key, sizeof *place);
    *place = (struct placement){ checked(pfa_arena_copy_text(&places->arena, name, strlen(name))),
                                 start, start + size, 0 };
    return start;
}

const char *catalog_text(struct catalog *catalog, const char *text)
{
    if (!text)
        return NULL;
    size_t count_before = catalog->texts.entries.count;
    const struct text_entry *entry =
        checked(pfa_text_set_add(catalog->arena, &catalog->texts, text, strlen(text)));
    if (entry->index == count_before) {
        catalog->pprof_size += PPROF_TEXT_OVERHEAD;
        for (; *text; text++)
            catalog->pprof_size += (unsigned char)*text < 0x80 ? 1 : PPROF_ESCAPE_SIZE;
    }
    return entry->text;
}

const struct profalloc_module *catalog_module(struct catalog *catalog,
                                              const struct profalloc_module *module)
{
    struct profalloc_module *copy = record_for(catalog->arena, &catalog->modules_by_key,
                                               &catalog->modules, module_key(module), sizeof *copy);
    if (copy->path)
        return copy;
    uint64_t shift = catalog->places ? start_for(catalog->places, module) - module->start : 0;
    *copy = *module;
    copy->index = catalog->modules.count - 1;
    copy->path = catalog_text(catalog, module->path);
    copy->build_id = catalog_text(catalog, module->build_id);
    copy->start += shift;
    copy->end += shift;
    if (module->code_end != 0) {
        copy->code_start += shift;
        copy->code_end += shift;
    }
    catalog->pprof_size += PPROF_RECORD_SIZE;
    return copy;
}

/* `level` counts the frames at its address that it was inlined into. */
static const struct profalloc_frame *
catalog_frame(struct catalog *catalog, const struct profalloc_frame *frame, size_t level)
{
    uint64_t code = frame->module ? module_key(frame->module) : 0;
    size_t count_before = catalog->frames.count;
    struct profalloc_frame *copy =
        record_for(catalog->arena, &catalog->frames_by_key, &catalog->frames,
                   mix_key(mix_key(code, offset_of(frame)), level), sizeof *copy);
    if (catalog->frames.count == count_before)
        return copy;
    *copy = *frame;
    copy->index = count_before;
    copy->function = catalog_text(catalog, frame->function);
    copy->symbol = catalog_text(catalog, frame->symbol);
    copy->file = catalog_text(catalog, frame->file);
    copy->full_path = catalog_text(catalog, frame->full_path);
    if (frame->module) {
        copy->module = catalog_module(catalog, frame->module);
        copy->address += copy->module->start - frame->module->start;
        struct placement *place =
            catalog->places ? pfa_map_get(&catalog->places->by_key, code) : NULL;
        if (place)
            place->start_offset = copy->offset - (copy->address - place->start);
    }
    catalog->pprof_size += PPROF_RECORD_SIZE;
    return copy;
}

const struct profalloc_stack *catalog_stack(struct catalog *catalog,
                                            const struct profalloc_stack *stack)
{
    if (!stack)
        return NULL;
    uint64_t key = stack_key(stack);
    struct profalloc_stack *copy = pfa_map_get(&catalog->stacks_by_key, key);
    if (copy)
        return copy;
    const struct profalloc_frame **frames =
        NEW(catalog->arena, const struct profalloc_frame *, stack->frame_count);
    copy = NEW(catalog->arena, struct profalloc_stack, 1);
    put_item(catalog->arena, &catalog->stacks_by_key, key, copy);
    *copy = *stack;
    copy->id = catalog->places ? (uint32_t)catalog->stacks_by_key.count : stack->id;
    copy->frames = frames;
    copy->heading = copy->origin = NULL;
    for (size_t i = stack->frame_count, level = 0; i-- > 0;) {
        level = stack->frames[i]->is_inlined ? level + 1 : 0;
        frames[i] = catalog_frame(catalog, stack->frames[i], level);
        if (stack->frames[i] == stack->heading)
            copy->heading = frames[i];
        if (stack->frames[i] == stack->origin)
            copy->origin = frames[i];
    }
    return copy;
}

void publish_catalog(const struct catalog *catalog, struct profalloc_snapshot *snapshot)
{
    snapshot->frames = (const void *)catalog->frames.items;
    snapshot->frame_count = catalog->frames.count;
    snapshot->modules = (const void *)catalog->modules.items;
    snapshot->module_count = catalog->modules.count;
}
