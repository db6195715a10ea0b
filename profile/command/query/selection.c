/* Compares a name as it was typed with the names of frames. */
#include "profile/command/query/budget.h"

#include "profile/command/command.h"
#include "profile/support/parse.h"

typedef int compare_function(const char *a, const char *b);

/* Ends a name before its parameters or the compiler's suffix, and drops its ABI tags. Template
 * arguments go too, unless they are to be kept. The caller frees the result. */
static char *plain_name(const char *name, bool keeps_templates)
{
    static const char anonymous[] = "(anonymous namespace)";
    char *plain = checked(malloc(strlen(name) + 1)), *out = plain;
    for (size_t depth = 0, length; *name; name += length) {
        length = 1;
        if (starts_with(name, anonymous))
            length = strlen(anonymous);
        else if (starts_with(name, "operator()"))
            length = strlen("operator()");
        else if (starts_with(name, "operator"))
            length = strlen("operator") + strspn(name + strlen("operator"), "<=>-");
        else if (depth == 0 && (*name == '(' || *name == '.'))
            break;
        if (starts_with(name, "[abi:")) {
            length = strcspn(name, "]");
            length += name[length] == ']';
            continue;
        }
        depth += *name == '<';
        if (depth == 0 || keeps_templates)
            out = mempcpy(out, name, length);
        depth -= *name == '>' && depth != 0;
    }
    *out = '\0';
    return plain;
}

/* What is before it may be outer scopes, or a template's return type. */
static bool ends_with_name(const char *name, const char *wanted, compare_function *compare)
{
    if (strlen(name) < strlen(wanted))
        return false;
    const char *end = name + strlen(name) - strlen(wanted);
    return compare(end, wanted) == 0 && (end == name || end[-1] == ':' || end[-1] == ' ');
}

static bool is_named(const struct profalloc_frame *frame, const char *wanted,
                     compare_function *compare)
{
    if (frame->symbol && compare(frame->symbol, wanted) == 0)
        return true;
    if (!frame->function)
        return false;
    char *plain = plain_name(frame->function, strchr(wanted, '<'));
    bool is_match =
        ends_with_name(plain, wanted, compare) || ends_with_name(frame->function, wanted, compare);
    free(plain);
    return is_match;
}

static size_t choose_by(const struct profalloc_snapshot *snapshot, const char *wanted,
                        compare_function *compare, bool *is_chosen)
{
    bool *is_match = checked(calloc(snapshot->frame_count + 1, sizeof *is_match));
    for (size_t i = 0; i < snapshot->frame_count; i++)
        is_match[i] = is_named(snapshot->frames[i], wanted, compare);
    size_t count = 0;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_stack *stack = snapshot->sites[i]->stack;
        is_chosen[i] = false;
        for (size_t depth = 0; depth < stack->frame_count; depth++)
            is_chosen[i] |= is_match[stack->frames[depth]->index];
        count += is_chosen[i];
    }
    free(is_match);
    return count;
}

size_t choose_sites(const struct profalloc_snapshot *snapshot, const char *function,
                    bool *is_chosen)
{
    size_t count = choose_by(snapshot, function, strcmp, is_chosen), length = strlen(function);
    if (count == 0)
        count = choose_by(snapshot, function, strcasecmp, is_chosen);
    if (count == 0 && length > 2 && strcmp(function + length - 2, "()") == 0) {
        char *bare = checked(strndup(function, length - 2));
        count = choose_by(snapshot, bare, strcmp, is_chosen);
        free(bare);
    }
    return count;
}
