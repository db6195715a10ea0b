/* Gives a draft's stacks their names. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/inspect/symbols/symbolize.h"

void pfa_draft_name_stacks(struct draft *draft)
{
    const struct map *copies = &draft->census->history.stacks;
    struct stack_slot **slots = (struct stack_slot **)draft->stack_slots.items;
    size_t count = draft->stack_slots.count;
    const struct stack **stacks = ARENA_NEW(&draft->arena, const struct stack *, count);
    if (!stacks)
        return;
    for (size_t i = 0; i < count; i++) {
        if (!(stacks[i] = pfa_map_get(copies, slots[i]->id)))
            stacks[i] = pfa_map_get(copies, LOST_STACK_ID);
    }
    struct symbolized symbols;
    if (!pfa_symbolize_target(&draft->arena, draft->target, draft->wishes.symbols, stacks, count,
                              &symbols)) {
        draft->arena.has_failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        *slots[i]->stack = symbols.stacks[i];
    draft->snapshot.frames = symbols.frames;
    draft->snapshot.frame_count = symbols.frame_count;
    draft->snapshot.modules = symbols.modules;
    draft->snapshot.module_count = symbols.module_count;
    draft->census->history.stacks = (struct map){ 0 };
    pfa_arena_free(&draft->census->history.stacks_arena);
}
