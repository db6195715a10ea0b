/* Takes the values of --wrapper, and says when it or --debug-dir was of no use. */
#include "profile/command/names/names.h"
#include "profile/command/query/query.h"
#include "profile/inspect/symbols/origin.h"

void add_wrapper(struct naming *naming, const char *name)
{
    struct arena scratch = { 0 };
    if (pfa_parse_wrappers(&scratch, name).count == 0)
        GIVE_UP("--wrapper needs the name of a function, such as --wrapper pool_get");
    pfa_arena_free(&scratch);
    naming->wrappers = new_text("%s,%s", naming->wrappers ? naming->wrappers : "", name);
}

static bool is_in_some_frame(const struct profalloc_snapshot *snapshot, const char *wrapper)
{
    struct arena scratch = { 0 };
    bool is_found = false;
    for (size_t i = 0; !is_found && i < snapshot->frame_count; i++) {
        const char *function = snapshot->frames[i]->function;
        const char *plain = function ? pfa_plain_name(&scratch, function) : NULL;
        is_found = plain && pfa_wrapper_fits(wrapper, plain);
    }
    pfa_arena_free(&scratch);
    return is_found;
}

/* Other libraries are often stripped too, so only the one that leads the report is worth a line. */
static void tell_of_missing_names(const struct profalloc_snapshot *snapshot)
{
    const struct profalloc_frame *frame =
        snapshot->site_count != 0 ? snapshot->sites[0]->stack->origin : NULL;
    if (!frame || frame->function || !frame->module || pfa_is_standard_frame(frame))
        return;
    if (!*frame->module->build_id)
        TELL(frame->module->path, " has no build id, so --debug-dir cannot find its names: link it "
                                  "with -Wl,--build-id");
    else
        TELL("--debug-dir has no file with the names of ", frame->module->path,
             ", whose build id is ", frame->module->build_id);
}

void tell_of_idle_flags(const struct profalloc_snapshot *snapshot, const struct naming *naming)
{
    if (naming->debug_files)
        tell_of_missing_names(snapshot);
    struct arena scratch = { 0 };
    struct list wrappers = pfa_parse_wrappers(&scratch, naming->wrappers);
    for (size_t i = 0; i < wrappers.count; i++) {
        if (!is_in_some_frame(snapshot, wrappers.items[i]))
            TELL("--wrapper ", wrappers.items[i], " changes nothing: no stack has that function");
    }
    pfa_arena_free(&scratch);
}
