/* Feeds any bytes to the reader of saved profiles. What it accepts must survive every format, and
 * so must its growth to and from the first profile that was accepted. */
#include "profile/command/growth/merge.h"
#include "profile/command/saved/profile_file.h"
#include "test/fuzz/every_format.h"

#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct arena first_arena;
    static const struct profalloc_snapshot *first;
    struct arena arena = { 0 };
    struct problem problem = { "" };
    char *text = calloc(size + 1, 1);
    assert(text);
    const struct profalloc_snapshot *snapshot =
        read_profile(memcpy(text, data, size), size, &arena, &problem);
    assert(!snapshot != !*problem.text);
    if (snapshot && !first)
        first = read_profile(text, size, &first_arena, &problem);
    free(text);
    if (snapshot) {
        write_every_format(snapshot, &arena);
        write_every_format(find_growth(first, snapshot, &arena).snapshot, &arena);
        write_every_format(find_growth(snapshot, first, &arena).snapshot, &arena);
    }
    pfa_arena_free(&arena);
    return 0;
}
