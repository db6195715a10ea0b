/* Copies places between a report and the cache, each of which has its own texts. */
#include "profile/inspect/symbols/symbolize.h"

#include <string.h>

/* What a record takes besides itself: its slots in a map and a list, and those they outgrew. */
enum { BOOKKEEPING = 160 };

void pfa_symbol_cache_free(struct symbol_cache *cache)
{
    pfa_arena_free(&cache->arena);
    *cache = (struct symbol_cache){ 0 };
}

struct map *pfa_cached_places(struct symbol_cache *cache, const struct module *module)
{
    /* Without a build id, only one record is sure to be of one build. */
    const uint64_t record[] = { module->first_id, module->recorded_at };
    struct text_entry *entry =
        module->build_id_size != 0
            ? pfa_text_set_add(&cache->arena, &cache->modules, (const char *)module->build_id,
                               module->build_id_size)
            : pfa_text_set_add(&cache->arena, &cache->modules, (const char *)record, sizeof record);
    if (entry && !entry->value) {
        entry->value = ARENA_NEW(&cache->arena, struct map, 1);
        cache->bytes += KIB;
    }
    return entry ? (struct map *)entry->value : NULL;
}

/* Each copy has a value, so that it is not demangled again. */
static const struct text_entry *copy_text(struct arena *arena, struct text_set *set,
                                          const struct text_entry *text, size_t *bytes)
{
    struct text_entry *copy = text ? pfa_text_set_add(arena, set, text->text, text->length) : NULL;
    if (copy && !copy->value) {
        size_t length = text->value ? strlen(text->value) : 0;
        copy->value = text->value ? pfa_arena_copy_text(arena, text->value, length) : copy->text;
        *bytes += text->length + length + BOOKKEEPING;
    }
    return copy;
}

static struct source_frame copy_frame(struct names *names, struct source_frame frame, size_t *bytes)
{
    frame.symbol = copy_text(names->arena, &names->symbols, frame.symbol, bytes);
    frame.file = copy_text(names->arena, &names->files, frame.file, bytes);
    return frame;
}

/* Returns about how many bytes it took. */
static size_t copy_place(struct place *to, const struct place *from, struct names *names)
{
    size_t count = from->inlined_count, bytes = (count + 1) * sizeof from->outer;
    struct source_frame *inlined =
        count != 0 ? ARENA_NEW(names->arena, struct source_frame, count) : NULL;
    to->outer = copy_frame(names, from->outer, &bytes);
    to->inlined = inlined;
    to->inlined_count = inlined ? count : 0;
    for (size_t i = 0; i < to->inlined_count; i++)
        inlined[i] = copy_frame(names, from->inlined[i], &bytes);
    return bytes;
}

bool pfa_recall_place(const struct map *known, struct place *place, struct names *names)
{
    const struct place *remembered = pfa_map_get(known, place->offset);
    if (remembered)
        copy_place(place, remembered, names);
    return remembered != NULL;
}

void pfa_remember_place(struct symbol_cache *cache, struct map *known, const struct place *place)
{
    struct place *copy = ARENA_NEW(&cache->arena, struct place, 1);
    if (!copy)
        return;
    cache->names.arena = &cache->arena;
    cache->bytes += sizeof *copy + BOOKKEEPING + copy_place(copy, place, &cache->names);
    if (!cache->arena.has_failed)
        pfa_map_put(&cache->arena, known, place->offset, copy);
}
