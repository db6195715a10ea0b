/* The outermost wrapper counts, as with pprof's drop_frames, so a wrapper's helpers need no names:
 * palloc stands for AllocSetAlloc too. */
#include "profile/inspect/symbols/origin.h"

#include "profile/inspect/symbols/heading.h"
#include "profile/inspect/symbols/wrappers.h"

static bool is_wrapper(struct arena *scratch, const char *function, const struct list *wrappers)
{
    const char *plain = pfa_plain_name(scratch, function);
    for (size_t i = 0; plain && i < wrappers->count; i++) {
        if (pfa_wrapper_fits(wrappers->items[i], plain))
            return true;
    }
    return plain && pfa_is_usual_wrapper(plain);
}

const enum frame_role *pfa_find_roles(struct arena *scratch,
                                      const struct profalloc_frame *const *frames, size_t count,
                                      const char *wrappers)
{
    struct list names = pfa_parse_wrappers(scratch, wrappers);
    enum frame_role *roles = ARENA_NEW(scratch, enum frame_role, count);
    for (size_t i = 0; roles && i < count; i++) {
        const struct profalloc_frame *frame = frames[i];
        if (pfa_is_standard_frame(frame))
            roles[i] = ROLE_STANDARD;
        else if (frame->function && is_wrapper(scratch, frame->function, &names))
            roles[i] = ROLE_WRAPPER;
    }
    return roles;
}

void pfa_choose_origin(struct profalloc_stack *stack, const enum frame_role *roles)
{
    for (size_t i = 0; !stack->heading && i < stack->frame_count; i++) {
        if (roles[stack->frames[i]->index] != ROLE_STANDARD)
            stack->heading = stack->frames[i];
    }
    if (!stack->heading && stack->frame_count != 0)
        stack->heading = stack->frames[0];
    if (!stack->origin)
        stack->origin = stack->heading;

    size_t first = 0;
    while (first < stack->frame_count && stack->frames[first] != stack->origin)
        first++;
    /* A stack that ends inside a wrapper keeps the last frame that was found. */
    bool is_seeking = true;
    for (size_t i = first; i < stack->frame_count; i++) {
        enum frame_role role = roles[stack->frames[i]->index];
        if (role == ROLE_OWN && is_seeking)
            stack->origin = stack->frames[i];
        if (role != ROLE_STANDARD)
            is_seeking = role == ROLE_WRAPPER;
    }
}
