/* Lists the usual wrappers, since pprof may name frames itself, and those that the origins show. */
#include "profile/report/pprof/encoder.h"

#include "profile/inspect/symbols/languages.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/support/collections.h"
#include "profile/support/parse.h"

/* The last of the program's frames before the origin, or NULL. */
static const struct profalloc_frame *wrapper_in(const struct profalloc_stack *stack)
{
    const struct profalloc_frame *wrapper = NULL;
    /* pprof drops up to the outermost match, and an interpreter's frames are all along a stack. */
    if (!stack->origin || stack->origin == stack->heading || pfa_passes_through_runtime(stack))
        return NULL;
    for (size_t i = 0; i < stack->frame_count && stack->frames[i] != stack->origin; i++) {
        if (!pfa_is_standard_frame(stack->frames[i]))
            wrapper = stack->frames[i];
    }
    return wrapper;
}

/* pprof matches a name without its parameters. */
static size_t length_matched(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)", call[] = "operator()";
    const char *end = name;
    while (*end && (*end != '(' || starts_with(end, anonymous)))
        end += starts_with(end, call) ? strlen(call) : 1;
    return (size_t)(end - name);
}

/* A byte outside printable ASCII could make the expression invalid, and so matches anything. */
static char *write_literal(char *out, const char *text, size_t length)
{
    for (const unsigned char *at = (const void *)text; length != 0; at++, length--) {
        if (*at < ' ' || *at > '~') {
            out = stpcpy(out, ".*");
            continue;
        }
        if (strchr("\\.+*?()|[]{}^$", *at))
            *out++ = '\\';
        *out++ = (char)*at;
    }
    return out;
}

const char *pfa_dropped_frames(const struct profalloc_snapshot *snapshot, struct arena *arena)
{
    struct text_set seen = { 0 };
    size_t size = 0;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_frame *wrapper = wrapper_in(snapshot->sites[i]->stack);
        size_t length = wrapper && wrapper->function ? length_matched(wrapper->function) : 0;
        size_t count_before = seen.entries.count;
        if (length != 0 && pfa_text_set_add(arena, &seen, wrapper->function, length))
            size += (seen.entries.count - count_before) * (2 * length + 1);
    }
    size += 2 * strlen(pfa_usual_wrappers) + 1;
    char *expression = ARENA_NEW(arena, char, size), *out = expression;
    if (!expression)
        return NULL;
    for (size_t i = 0; i < seen.entries.count; i++) {
        const struct text_entry *name = seen.entries.items[i];
        out = write_literal(out, name->text, name->length);
        *out++ = '|';
    }
    /* Their list is such an expression already, but for its stars. */
    for (const char *usual = pfa_usual_wrappers; *usual; usual++) {
        if (*usual == '*')
            *out++ = '.';
        *out++ = *usual;
    }
    return expression;
}
