/* Feeds any text to the options, as an environment with one entry a line. An output that is
 * accepted must survive being anchored, as it is on its way to a descendant. */
#include "profile/record/unwind/stack_depot.h"
#include "profile/runtime/options/outputs.h"
#include "profile/runtime/options/settings.h"
#include "profile/support/options.h"

#include <assert.h>

enum { MOST_ENTRIES = 16, FIRST = 100, DESCENDANT = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_outputs(const char *list)
{
    static char once[VALUE_CAPACITY], twice[VALUE_CAPACITY], first[PATH_MAX], later[PATH_MAX];
    struct pattern given[MOST_OUTPUTS], anchored[MOST_OUTPUTS];
    if (!list || !pfa_patterns_anchor(list, FIRST, "/home/50%,", once, sizeof once))
        return;
    size_t count = pfa_patterns_split(list, given);
    assert(count != 0 && pfa_patterns_split(once, anchored) == count);
    assert(pfa_patterns_anchor(once, DESCENDANT, NULL, twice, sizeof twice));
    assert(strcmp(once, twice) == 0);
    for (size_t i = 0; i < count; i++) {
        assert(anchored[i].format == given[i].format);
        if (pfa_pattern_expand(&anchored[i], FIRST, 1, first, sizeof first) &&
            pfa_pattern_expand(&anchored[i], DESCENDANT, 1, later, sizeof later))
            assert(anchored[i].is_device == (strcmp(first, later) == 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* At the end of the buffer, so that reading past the last entry shows. */
    static char buffer[2 * VALUE_CAPACITY];
    size = LESSER(size, sizeof buffer - 1);
    char *text = memcpy(buffer + sizeof buffer - 1 - size, data, size), *rest = text;
    char *environment[MOST_ENTRIES + 1] = { 0 };
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        environment[i] = strsep(&rest, "\n");

    pfa_options = (struct options){ .stack_depth = DEFAULT_STACK_DEPTH };
    pfa_options_load(environment);
    memset(text, 0, size);

    assert(pfa_options.stack_depth >= 1 && pfa_options.stack_depth <= LARGEST_STACK_DEPTH);
    check_outputs(pfa_options.output);
    check_outputs(pfa_options.peak_output);
    return 0;
}
