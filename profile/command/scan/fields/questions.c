/* Chooses what to ask gdb, and about which modules. gdb's time is limited, so what holds most comes
 * first. */
#include "profile/command/command.h"
#include "profile/command/scan/fields/typing.h"
#include "profile/command/scan/resources.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/support/options.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_MODULES = 3,
    MOST_QUESTIONS = 2000, /* for one module */
    /* The variable that gets a chunk is within this many calls of the user's that allocated it. */
    MOST_CALLS = 4,
    /* Starting gdb takes longer than all the rest of a scan of a heap this small. */
    SMALLEST_HEAP = 256 * KIB,
};

struct weighed_question {
    struct question question;
    double bytes;
};

struct module_questions {
    const struct loaded_module *module;
    struct list questions;
    double bytes;
};

struct asking {
    struct typing *typing;
    struct analysis *analysis;
    struct map by_module;
    struct list modules;
};

static const struct loaded_module *module_at(const struct survey *survey, uint64_t address)
{
    for (size_t i = 0; i < survey->modules.count; i++) {
        const struct loaded_module *module = survey->modules.items[i];
        if (address >= module->start && address < module->end)
            return module;
    }
    return NULL;
}

/* Frees the line. */
static void add_question(struct asking *asking, const struct loaded_module *module, char *line,
                         struct finding *finding, double bytes)
{
    struct arena *scratch = &asking->analysis->scratch;
    if (module && !pfa_is_standard_module(module->path)) {
        struct module_questions *all =
            item_for(scratch, &asking->by_module, (uintptr_t)module, sizeof *all);
        if (!all->module)
            append(scratch, &asking->modules, all);
        all->module = module;
        all->bytes += bytes;
        struct weighed_question *question = NEW(scratch, struct weighed_question, 1);
        *question = (struct weighed_question){
            { allocated(pfa_arena_copy_text(scratch, line, strlen(line))), finding }, bytes
        };
        append(scratch, &all->questions, question);
    }
    free(line);
}

static double bytes_below(const struct asking *asking, uint32_t node)
{
    return (double)((uint64_t)asking->typing->weights[asking->analysis->walk.place[node]]
                    << asking->typing->weight_shift);
}

/* Also counts what the root shares with others. */
static double bytes_of_root(const struct asking *asking, uint32_t root)
{
    const struct graph *graph = &asking->analysis->survey->graph;
    double bytes = 0;
    for (struct edge edge = edges_of(graph, root); next_holding_edge(graph, &edge);)
        bytes = GREATER(bytes, bytes_below(asking, edge.chunk));
    return GREATER(bytes, bytes_below(asking, root));
}

static void ask_about_variables(struct asking *asking)
{
    struct analysis *analysis = asking->analysis;
    for (size_t i = 0; i < analysis->variables.count; i++) {
        const struct root_variable *variable = analysis->variables.items[i];
        struct typed_root *root =
            item_for(&analysis->scratch, &asking->typing->roots, variable->node, sizeof *root);
        add_question(asking, variable->module,
                     new_text("variable\t%" PRIu64 "\t%s", variable->address, variable->name),
                     &root->finding, bytes_of_root(asking, variable->node));
    }
}

static void ask_about_classes(struct asking *asking, const char *const *classes)
{
    struct analysis *analysis = asking->analysis;
    const struct survey *survey = analysis->survey;
    const struct first_words *words = &survey->first_words;
    double *bytes = NEW(&analysis->scratch, double, words->count + 1);
    for (uint32_t chunk = 0; chunk < survey->chunks.count; chunk++) {
        uint16_t number = words->number_of_chunk[chunk];
        if (classes[number])
            bytes[number] = GREATER(bytes[number] + (double)size_of_chunk(&survey->chunks, chunk),
                                    bytes_below(asking, chunk));
    }
    for (uint32_t number = 1; number <= words->count; number++) {
        if (classes[number])
            add_question(asking, module_at(survey, words->by_number[number]),
                         new_text("class\t%s", classes[number]),
                         &asking->typing->by_first_word[number], bytes[number]);
    }
}

/* Each of the module's addresses near the top of the stack, with its lines. */
static char *question_of_part(const struct profalloc_part *part)
{
    const struct profalloc_stack *stack = part->site->stack;
    const struct profalloc_usage *usage = part->site->usage;
    char *text = NULL;
    size_t length, calls = 0;
    FILE *out = checked(open_memstream(&text, &length));
    bool is_steady = usage->smallest_allocated == usage->largest_allocated;
    (void)fprintf(out, "site\t%" PRIu64 "\t", is_steady ? usage->largest_allocated : 0);
    bool is_past_origin = false;
    for (size_t i = 0; i < stack->frame_count && calls < MOST_CALLS; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        is_past_origin |= frame == stack->origin;
        calls += is_past_origin && !frame->is_inlined;
        if (frame->module != stack->origin->module)
            continue;
        if (i == 0 || !stack->frames[i - 1]->is_inlined)
            (void)fprintf(out, " %" PRIu64, frame->offset);
        (void)fprintf(out, ",%" PRIu32, pfa_is_standard_frame(frame) ? 0 : GREATER(frame->line, 1));
    }
    return checked(fclose(out) == 0 ? text : NULL);
}

/* A site of one small object matters if that holds much. */
static void ask_about_sites(struct asking *asking)
{
    struct analysis *analysis = asking->analysis;
    const struct survey *survey = analysis->survey;
    struct map bytes_by_part = { 0 };
    struct list parts = { 0 };
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct profalloc_part *part =
            pfa_snapshot_part_of(analysis->snapshot, &survey->samples[i].sample);
        if (!part || !part->site->stack->origin)
            continue;
        if (!pfa_map_get(&bytes_by_part, (uintptr_t)part))
            append(&analysis->scratch, &parts, part);
        double *bytes =
            item_for(&analysis->scratch, &bytes_by_part, (uintptr_t)part, sizeof *bytes);
        *bytes = GREATER(*bytes, bytes_below(asking, survey->samples[i].chunk));
    }
    for (size_t i = 0; i < parts.count; i++) {
        const struct profalloc_part *part = parts.items[i];
        const double *bytes = allocated(pfa_map_get(&bytes_by_part, (uintptr_t)part));
        add_question(asking, module_at(survey, part->site->stack->origin->address),
                     question_of_part(part),
                     item_for(&analysis->scratch, &asking->typing->by_part, (uintptr_t)part,
                              sizeof(struct finding)),
                     GREATER(*bytes, part->usage->live.bytes));
    }
}

static bool question_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct weighed_question *)a)->bytes >
           ((const struct weighed_question *)b)->bytes;
}

static bool module_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct module_questions *)a)->bytes >
           ((const struct module_questions *)b)->bytes;
}

static enum gdb_outcome ask_module(struct asking *asking, struct module_questions *all)
{
    static struct finding nothing;
    static const struct question about_main = { "main", &nothing };
    struct arena *scratch = &asking->analysis->scratch;
    struct list *questions = &all->questions;
    pfa_sort(scratch, questions->items, questions->count, question_is_before, NULL);
    questions->count = LESSER(questions->count, MOST_QUESTIONS);
    append(scratch, questions, &about_main);
    return ask_gdb(&asking->typing->catalog, all->module, questions);
}

static const char *advice_for(struct analysis *analysis, enum gdb_outcome outcome,
                              const struct loaded_module *module)
{
    if (outcome == GDB_LACKS_DEBUG_INFORMATION || outcome == GDB_LACKS_TYPES)
        return new_label(analysis, "",
                         "build %s with -g (Cargo: debug = true), or give --debug-dir",
                         basename(module->path))
            ->name;
    if (outcome == GDB_IS_MISSING && pfa_options.symbolizer && !*pfa_options.symbolizer)
        return "choose a symbolizer other than none, which keeps gdb off too";
    return outcome == GDB_IS_MISSING ? "install gdb"
           : outcome == GDB_FAILED   ? "install a gdb that has Python, and that any user can run"
                                     : NULL;
}

void ask_for_types(struct typing *typing, const char *const *classes)
{
    struct analysis *analysis = typing->catalog.analysis;
    const struct survey *survey = analysis->survey;
    struct asking asking = { .typing = typing, .analysis = analysis };
    typing->by_first_word = NEW(&analysis->scratch, struct finding, survey->first_words.count + 1);
    if (!analysis->wants_fields ||
        (survey->chunks.bytes < SMALLEST_HEAP && !analysis->cycle_leaders))
        return;
    ask_about_variables(&asking);
    ask_about_classes(&asking, classes);
    ask_about_sites(&asking);
    pfa_sort(&analysis->scratch, asking.modules.items, asking.modules.count, module_is_before,
             NULL);
    for (size_t i = 0, asked = 0; i < asking.modules.count && asked < MOST_MODULES; i++) {
        struct module_questions *all = asking.modules.items[i];
        enum gdb_outcome outcome = ask_module(&asking, all);
        asked += outcome != GDB_LACKS_DEBUG_INFORMATION;
        if (i == 0)
            analysis->result->field_advice = advice_for(analysis, outcome, all->module);
    }
}

const struct finding *finding_of_sample(const struct typing *typing, const struct sample *sample)
{
    const struct finding *finding =
        pfa_map_get(&typing->by_part,
                    (uintptr_t)pfa_snapshot_part_of(typing->catalog.analysis->snapshot, sample));
    return finding && finding->shape && finding->shape->size != 0 ? finding : NULL;
}
