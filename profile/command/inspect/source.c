/* Picks the reader for an argument. Each kind of source is one function from it to a snapshot. */
#include "profile/command/inspect/inspect.h"
#include "profile/command/saved/file.h"

const struct profalloc_snapshot *take_source(const char *argument, struct arena *arena)
{
    struct problem problem;
    const struct profalloc_snapshot *snapshot = load_saved_profile(argument, arena, &problem);
    if (!snapshot)
        GIVE_UP("cannot read ", argument, ": ", problem.text);
    return snapshot;
}
