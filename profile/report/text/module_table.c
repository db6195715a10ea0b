/* The modules whose frames have no names, with the build ids by which their symbols are found. */
#include "profile/inspect/symbols/origin.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/sections.h"

static void note_if_unnamed(struct report *report, const struct profalloc_frame *frame)
{
    if (frame->function || !frame->module)
        return;
    struct profalloc_module *module = (struct profalloc_module *)frame->module;
    if (!pfa_map_get(&report->is_module_noted, (uintptr_t)module) &&
        pfa_map_put(report->scratch, &report->is_module_noted, (uintptr_t)module, module))
        pfa_list_append(report->scratch, &report->unnamed_modules, module);
}

/* Nobody needs the symbols of a standard library to find a line of their own. */
void pfa_note_if_unnamed(struct report *report, const struct profalloc_frame *frame)
{
    if (frame && !frame->function && !pfa_is_standard_frame(frame))
        note_if_unnamed(report, frame);
}

void pfa_write_unnamed_modules(struct report *report)
{
    struct writer *out = report->out;
    for (size_t i = 0; i < report->unnamed_modules.count; i++) {
        const struct profalloc_module *module = report->unnamed_modules.items[i];
        bool has_build_id = module->build_id && *module->build_id;
        write_text(out, "Names are missing for ");
        pfa_write_name(out, module->path);
        write_text(out, has_build_id ? ", build id " : ", which has no build id");
        pfa_write_name(out, has_build_id ? module->build_id : "");
        write_char(out, '\n');
    }
    if (report->unnamed_modules.count != 0)
        write_char(out, '\n');
}

void pfa_write_modules_section(struct report *report)
{
    for (size_t i = 0; i < report->snapshot->frame_count; i++)
        note_if_unnamed(report, report->snapshot->frames[i]);
    if (report->unnamed_modules.count == 0)
        return;
    pfa_write_title(report, "Modules without names");
    write_text(report->out, "profalloc report --debug-dir DIR finds their symbols by build id.\n");
    pfa_write_unnamed_modules(report);
}
