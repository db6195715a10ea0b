/* Names stacks of the calling process, from its depot. */
#include "profile/inspect/symbols/symbolize.h"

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
    struct target self;
    pfa_open_self(&self);
    const struct symbol_source source = { .detail = detail };
    bool is_done = stacks && pfa_symbolize_target(arena, &self, &source, stacks, count, result);
    pfa_arena_free(&self.arena);
    return is_done;
}
