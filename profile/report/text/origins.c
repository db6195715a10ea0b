/* Groups stacks by origin, and keeps how far outwards each group agrees. */
#include "profile/report/text/report.h"

struct group {
    const struct profalloc_stack *first;
    size_t shared_frames; /* from the origin on; SIZE_MAX while there is one stack */
};

size_t pfa_origin_number(const struct profalloc_stack *stack)
{
    size_t number = 0;
    while (number < stack->frame_count && stack->frames[number] != pfa_origin_of(stack))
        number++;
    return number;
}

static bool read_the_same(const struct profalloc_frame *a, const struct profalloc_frame *b)
{
    return a == b || (a->line == b->line && pfa_line_key(a) == pfa_line_key(b));
}

void pfa_note_origin(struct arena *arena, struct origins *origins,
                     const struct profalloc_stack *stack)
{
    if (!pfa_origin_of(stack))
        return;
    uint64_t key = pfa_line_key(pfa_origin_of(stack));
    struct group *group = pfa_map_get(&origins->by_line, key);
    if (!group) {
        group = ARENA_NEW(arena, struct group, 1);
        if (group && pfa_map_put(arena, &origins->by_line, key, group))
            *group = (struct group){ stack, SIZE_MAX };
        return;
    }
    const struct profalloc_stack *first = group->first;
    size_t own = pfa_origin_number(stack), other = pfa_origin_number(first), shared = 1;
    while (shared < group->shared_frames && own + shared < stack->frame_count &&
           other + shared < first->frame_count &&
           read_the_same(stack->frames[own + shared], first->frames[other + shared]))
        shared++;
    group->shared_frames = shared;
}

const struct profalloc_frame *pfa_telling_caller(const struct origins *origins,
                                                 const struct profalloc_stack *stack)
{
    const struct group *group = pfa_map_get(&origins->by_line, pfa_line_key(pfa_origin_of(stack)));
    size_t origin = pfa_origin_number(stack);
    if (!group || group->shared_frames >= stack->frame_count - origin)
        return NULL;
    return stack->frames[origin + group->shared_frames];
}
