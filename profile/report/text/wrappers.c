/* Groups stacks by heading, and keeps how far outwards each group agrees. */
#include "profile/report/text/wrappers.h"

struct wrapper {
    const struct profalloc_stack *first;
    size_t shared_frames; /* from the heading on; SIZE_MAX while there is one stack */
};

size_t pfa_heading_number(const struct profalloc_stack *stack)
{
    size_t number = 0;
    while (number < stack->frame_count && stack->frames[number] != stack->heading)
        number++;
    return number;
}

/* Equal for frames that read the same: an inlined wrapper has another address at each use.
 * A collision would only add a caller to a name. */
static uint64_t key_of(const struct profalloc_frame *frame)
{
    if (!frame->function || frame->line == 0)
        return frame->index;
    uint64_t key = frame->line;
    for (const char *next = frame->function; *next; next++)
        key = hash_word(key) + (unsigned char)*next;
    return key;
}

static bool read_the_same(const struct profalloc_frame *a, const struct profalloc_frame *b)
{
    return a == b || (a->line == b->line && key_of(a) == key_of(b));
}

void pfa_note_heading(struct arena *arena, struct wrappers *wrappers,
                      const struct profalloc_stack *stack)
{
    if (!stack->heading)
        return;
    uint64_t key = key_of(stack->heading);
    struct wrapper *wrapper = pfa_map_get(&wrappers->by_heading, key);
    if (!wrapper) {
        wrapper = ARENA_NEW(arena, struct wrapper, 1);
        if (wrapper && pfa_map_put(arena, &wrappers->by_heading, key, wrapper))
            *wrapper = (struct wrapper){ stack, SIZE_MAX };
        return;
    }
    const struct profalloc_stack *first = wrapper->first;
    size_t own = pfa_heading_number(stack), other = pfa_heading_number(first), shared = 1;
    while (shared < wrapper->shared_frames && own + shared < stack->frame_count &&
           other + shared < first->frame_count &&
           read_the_same(stack->frames[own + shared], first->frames[other + shared]))
        shared++;
    wrapper->shared_frames = shared;
}

const struct profalloc_frame *pfa_telling_caller(const struct wrappers *wrappers,
                                                 const struct profalloc_stack *stack)
{
    const struct wrapper *wrapper =
        stack->heading ? pfa_map_get(&wrappers->by_heading, key_of(stack->heading)) : NULL;
    size_t heading = pfa_heading_number(stack);
    if (!wrapper || wrapper->shared_frames >= stack->frame_count - heading)
        return NULL;
    return stack->frames[heading + wrapper->shared_frames];
}
