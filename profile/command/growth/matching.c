/* Matches processes by their id and start, and sites by their stacks. */
#include "profile/command/growth/merge.h"

#include "profile/command/command.h"
#include "profile/inspect/symbols/lookup.h"
#include "profile/support/collections.h"
#include "profile/support/parse.h"

#include <inttypes.h>

static struct text_entry *entry_for(struct arena *arena, struct text_set *set, const char *text)
{
    return checked(pfa_text_set_add(arena, set, text, strlen(text)));
}

/* Containers reuse process ids, and start_time moves when the clock is set. So the lives must
 * overlap, and the modules must be where they were: each run has its own random addresses. */
bool is_one_process(const struct profalloc_snapshot *const snapshots[SIDES], struct arena *arena)
{
    const struct profalloc_snapshot *earlier = snapshots[EARLIER], *later = snapshots[LATER];
    if (earlier->process_id != later->process_id ||
        __builtin_fabs(earlier->start_time - later->start_time) >
            LESSER(earlier->time, later->time))
        return false;
    struct text_set paths = { 0 };
    for (size_t i = 0; i < earlier->module_count; i++)
        entry_for(arena, &paths, earlier->modules[i]->path)->value = earlier->modules[i];
    size_t moved = 0, stayed = 0;
    for (size_t i = 0; i < later->module_count; i++) {
        const struct profalloc_module *now = later->modules[i];
        const struct profalloc_module *then = entry_for(arena, &paths, now->path)->value;
        stayed += then && then->start == now->start;
        moved += then && then->start != now->start && !then->is_unloaded && !now->is_unloaded;
    }
    /* A plugin may have been loaded again, and a program that is no PIE never moves. */
    return moved == 0 || stayed > 1;
}

struct matcher {
    struct arena *arena;
    bool has_same_code;
    struct text_set build_ids[SIDES], frame_names, stacks;
    struct names demangled;
};

/* The sites of each side whose stacks have the same names. */
struct namesakes {
    struct list sides[SIDES];
};

enum { NO_NAME = 0 };
enum { WHOLE, TRUNCATED, FOLDED };

/* Without what the compiler adds to a copy of a function: .isra.0, or [clone .cold]. */
static int length_without_clone(const char *function)
{
    const char *clone = strstr(function, " [clone ");
    if (clone)
        return (int)(clone - function);
    bool is_c_name = !strpbrk(function, "(:<");
    return (int)(is_c_name && *function != '.' ? strcspn(function, ".") : strlen(function));
}

static bool has_mangled_symbol(const struct profalloc_frame *frame)
{
    return frame->symbol && pfa_is_mangled(frame->symbol);
}

/* A saved name is spelt as its writer's demangler chose, such as ">>" for "> >". So the names of
 * both sides are made afresh from their symbols. */
static void demangle_afresh(struct matcher *matcher,
                            const struct profalloc_snapshot *const snapshots[SIDES])
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < snapshots[side]->frame_count; i++) {
            const struct profalloc_frame *frame = snapshots[side]->frames[i];
            if (has_mangled_symbol(frame))
                entry_for(matcher->arena, &matcher->demangled.symbols, frame->symbol);
        }
    }
    pfa_demangle_symbols(&matcher->demangled);
}

static const char *function_of(struct matcher *matcher, const struct profalloc_frame *frame)
{
    if (!has_mangled_symbol(frame))
        return frame->function;
    const char *name = entry_for(matcher->arena, &matcher->demangled.symbols, frame->symbol)->value;
    return name ? name : frame->symbol;
}

/* Where the code is the same, an offset tells more than a name, and needs no symbols. */
static size_t name_frame(struct matcher *matcher, enum side side,
                         const struct profalloc_frame *frame)
{
    const struct profalloc_module *module = frame->module;
    bool is_unchanged =
        matcher->has_same_code ||
        (module && *module->build_id &&
         entry_for(matcher->arena, &matcher->build_ids[!side], module->build_id)->value);
    if (is_unchanged && frame->is_inlined)
        return NO_NAME;
    const char *function = is_unchanged ? NULL : function_of(matcher, frame);
    char *name;
    if (function)
        name = new_text("function %.*s", length_without_clone(function), function);
    else if (module)
        name = new_text("offset %" PRIx64 " in %.255s", frame->offset,
                        is_unchanged && *module->build_id ? module->build_id
                                                          : base_name(module->path));
    else
        name = new_text("address %" PRIx64, frame->address);
    size_t number = entry_for(matcher->arena, &matcher->frame_names, name)->index + 1;
    free(name);
    return number;
}

static void list_namesakes(struct matcher *matcher, enum side side,
                           const struct profalloc_snapshot *snapshot)
{
    struct arena *arena = matcher->arena;
    size_t *names = checked(ARENA_NEW(arena, size_t, snapshot->frame_count));
    for (size_t i = 0; i < snapshot->frame_count; i++)
        names[i] = name_frame(matcher, side, snapshot->frames[i]);
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_stack *stack = snapshot->sites[i]->stack;
        size_t *key = checked(calloc(stack->frame_count + 1, sizeof *key)), length = 0;
        /* Not is_too_deep, which the first release did not write. */
        key[length++] = stack->is_folded ? FOLDED : stack->is_truncated ? TRUNCATED : WHOLE;
        for (size_t depth = 0; depth < stack->frame_count; depth++) {
            if (names[stack->frames[depth]->index] != NO_NAME)
                key[length++] = names[stack->frames[depth]->index];
        }
        struct text_entry *entry = checked(
            pfa_text_set_add(arena, &matcher->stacks, (const char *)key, length * sizeof *key));
        free(key);
        if (!entry->value)
            entry->value = checked(ARENA_NEW(arena, struct namesakes, 1));
        pfa_list_append(arena, &((struct namesakes *)entry->value)->sides[side],
                        (void *)snapshot->sites[i]);
    }
}

static bool is_earlier_in_source(const void *a, const void *b, const void *unused)
{
    const struct profalloc_stack *first = ((const struct profalloc_site *)a)->stack;
    const struct profalloc_stack *second = ((const struct profalloc_site *)b)->stack;
    (void)unused;
    for (size_t i = 0; i < LESSER(first->frame_count, second->frame_count); i++) {
        const struct profalloc_frame *own = first->frames[i], *other = second->frames[i];
        if (own->line != other->line)
            return own->line < other->line;
        if (own->line == 0 && own->offset != other->offset)
            return own->offset < other->offset;
    }
    return first->id < second->id;
}

void match_sites(const struct profalloc_snapshot *const snapshots[SIDES], bool has_same_code,
                 struct arena *arena, size_t *numbers[SIDES])
{
    struct matcher matcher = { .arena = arena,
                               .has_same_code = has_same_code,
                               .demangled.arena = arena };
    if (!has_same_code)
        demangle_afresh(&matcher, snapshots);
    for (enum side side = 0; side < SIDES; side++) {
        numbers[side] = checked(ARENA_NEW(arena, size_t, snapshots[side]->site_count));
        for (size_t i = 0; i < snapshots[side]->module_count; i++) {
            const struct profalloc_module *module = snapshots[side]->modules[i];
            entry_for(arena, &matcher.build_ids[side], module->build_id)->value = module;
        }
    }
    for (enum side side = 0; side < SIDES; side++)
        list_namesakes(&matcher, side, snapshots[side]);

    /* Lines shift between builds but keep their order, so equally many namesakes pair up in that
     * order. Otherwise nothing says which is which, and they count as one site. */
    for (size_t i = 0, first_number = 0; i < matcher.stacks.entries.count; i++) {
        const struct text_entry *entry = matcher.stacks.entries.items[i];
        const struct list *sides = ((const struct namesakes *)entry->value)->sides;
        size_t then = sides[EARLIER].count, now = sides[LATER].count;
        bool stay_apart = then == now || then == 0 || now == 0;
        for (enum side side = 0; side < SIDES; side++) {
            pfa_sort(arena, sides[side].items, sides[side].count, is_earlier_in_source, NULL);
            for (size_t j = 0; j < sides[side].count; j++) {
                const struct profalloc_site *site = sides[side].items[j];
                numbers[side][site->index] = first_number + (stay_apart ? j : 0);
            }
        }
        first_number += GREATER(then, now);
    }
}
