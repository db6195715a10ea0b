/* The outermost wrapper counts, as with pprof's drop_frames, so a wrapper's helpers need no names:
 * palloc stands for AllocSetAlloc too. */
#include "profile/inspect/symbols/origin.h"

#include "profile/inspect/symbols/languages.h"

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

/* A runtime's frames lie both inside and between the user's, so here the innermost counts. Where
 * the user has none, as in a program that was installed as a package, a package's will do. */
static void pass_runtime(struct profalloc_stack *stack, const enum frame_role *roles)
{
    const struct profalloc_frame *best = NULL;
    bool is_past_origin = false;
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        is_past_origin |= frame == stack->origin;
        if (!is_past_origin || roles[frame->index] != ROLE_OWN)
            continue;
        enum authorship author = pfa_authorship_of(frame);
        if (author == CODE_OF_USER || (author == CODE_OF_PACKAGE && !best))
            best = frame;
        if (author == CODE_OF_USER)
            break;
    }
    stack->origin = best ? best : stack->origin;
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
    if (pfa_passes_through_runtime(stack))
        pass_runtime(stack, roles);
}
