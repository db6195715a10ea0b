/* Gives each area a name and a rank, and cuts those of globals and thread-locals into variables. */
#include "profile/command/command.h"
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/graph/graph.h"
#include "profile/command/scan/resources.h"
#include "profile/report/text/figures.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A module may have an array of millions of pointers, so at first only this many are named. */
    FIRST_QUESTIONS = 4096,
    /* Without symbols each pointer is a root, unless so many lie so close that they are a table. */
    SMALLEST_TABLE = 32,
    WIDEST_GAP_IN_TABLE = 512,
};

static void make_root(struct analysis *analysis, uint32_t node, const struct label *label,
                      enum rank rank)
{
    struct graph *graph = &analysis->survey->graph;
    analysis->roots =
        grow_array(analysis->roots, graph->node_count - graph->chunk_count, sizeof(struct label *));
    analysis->roots[node - graph->chunk_count] = label;
    graph->ranks[node] = (uint8_t)rank;
}

/* The symbols at some of the addresses that hold pointers, in order. Those between have the symbol
 * of the one before. */
struct variables {
    struct data_symbol *symbols;
    size_t count;
};

static struct variables no_variables(void)
{
    return (struct variables){ NEW_ARRAY(struct data_symbol, 1), 0 };
}

static uint64_t base_of(const struct area *area)
{
    return area->kind == AREA_GLOBALS ? area->range.start : 0;
}

static void ask(struct analysis *analysis, const struct area *area, struct variables variables)
{
    name_data(area->module, area->kind == AREA_THREAD_LOCALS, variables.symbols, variables.count,
              &analysis->scratch);
}

static bool is_one_variable(const struct data_symbol *a, const struct data_symbol *b)
{
    return a->name && b->name ? a->start == b->start : !a->name && !b->name;
}

static struct variables find_globals(struct analysis *analysis, const struct area *area)
{
    const struct graph *graph = &analysis->survey->graph;
    struct variables first = no_variables(), all = no_variables();
    struct edge edge = edges_of(graph, area->node);
    size_t stride = (size_t)(edge.end - edge.next) / 2 / FIRST_QUESTIONS + 1;
    for (size_t i = 0; next_edge(&edge); i++) {
        if (i % stride == 0)
            APPEND(first.symbols, first.count)->address = base_of(area) + edge.offset;
    }
    ask(analysis, area, first);
    if (stride == 1) {
        free_array(all.symbols);
        return first;
    }
    edge = edges_of(graph, area->node);
    for (size_t i = 0; next_edge(&edge); i++) {
        const struct data_symbol *before = &first.symbols[i / stride];
        if (i % stride == 0 || i / stride + 1 == first.count ||
            !is_one_variable(before, before + 1))
            APPEND(all.symbols, all.count)->address = base_of(area) + edge.offset;
    }
    free_array(first.symbols);
    ask(analysis, area, all);
    return all;
}

static int compare_addresses(const void *first, const void *second)
{
    const struct data_symbol *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

/* For all threads at once. */
static struct variables find_thread_locals(struct analysis *analysis, const struct area *first)
{
    const struct survey *survey = analysis->survey;
    struct variables variables = no_variables();
    uint64_t *is_asked = NEW_ARRAY(uint64_t, first->module->tls_size / WORD_BITS + 2);
    for (const struct area *area = first; area < survey->areas.items + survey->areas.count;
         area++) {
        if (area->kind != AREA_THREAD_LOCALS || area->module != first->module)
            continue;
        for (struct edge edge = edges_of(&survey->graph, area->node); next_edge(&edge);) {
            if (!bitmap_get(is_asked, edge.offset))
                APPEND(variables.symbols, variables.count)->address = edge.offset;
            set_bit(is_asked, edge.offset);
        }
    }
    free_array(is_asked);
    qsort(variables.symbols, variables.count, sizeof *variables.symbols, compare_addresses);
    ask(analysis, first, variables);
    return variables;
}

static const struct data_symbol *symbol_at(struct variables variables,
                                           const struct data_symbol *symbol, uint64_t address)
{
    while (symbol + 1 < variables.symbols + variables.count && symbol[1].address <= address)
        symbol++;
    return symbol;
}

/* How many pointers, from the edge's on, are in its variable. */
static size_t count_in_variable(struct variables variables, const struct data_symbol *symbol,
                                struct edge edge, uint64_t base)
{
    size_t count = 1;
    const struct data_symbol *next = symbol;
    for (uint64_t last = edge.offset; next_edge(&edge); last = edge.offset, count++) {
        next = symbol_at(variables, next, base + edge.offset);
        if (!is_one_variable(symbol, next) ||
            (!symbol->name && edge.offset - last > WIDEST_GAP_IN_TABLE))
            break;
    }
    return symbol->name || count >= SMALLEST_TABLE ? count : 1;
}

static const struct label *label_variable(struct analysis *analysis, const struct area *area,
                                          const char *name, uint64_t start)
{
    bool is_global = area->kind == AREA_GLOBALS;
    char *place = new_text("%s+%#" PRIx64, basename(area->module->path),
                           start - (is_global ? area->module->bias : 0));
    const struct label *label = is_global
                                    ? new_label(analysis, "global", "%s", name ? name : place)
                                    : common_label(analysis, "thread_local", name ? name : place);
    free(place);
    return label;
}

static void note_variable(struct analysis *analysis, const struct area *area, uint32_t node,
                          const struct data_symbol *symbol)
{
    struct root_variable *variable = NEW(&analysis->scratch, struct root_variable, 1);
    uint64_t address = area->kind == AREA_GLOBALS ? symbol->start - area->module->bias : 0;
    *variable = (struct root_variable){ node, area->module, address, symbol->name };
    append(&analysis->scratch, &analysis->variables, variable);
}

static void cut_into_variables(struct analysis *analysis, const struct area *area,
                               struct variables variables)
{
    struct graph *graph = &analysis->survey->graph;
    struct edge edge = edges_of(graph, area->node);
    /* The edges must not move while they are being copied. None grows beyond LONGEST_EDGE. */
    size_t most_needed = (size_t)(edge.end - edge.next) / 2 * LONGEST_EDGE + LONGEST_EDGE;
    reserve_edges(graph, most_needed);
    const struct data_symbol *symbol = variables.symbols;
    uint64_t base = base_of(area);
    for (edge = edges_of(graph, area->node); next_edge(&edge);) {
        symbol = symbol_at(variables, symbol, base + edge.offset);
        uint64_t start = base + edge.offset;
        start = symbol->name ? LESSER(symbol->start, start) : start;
        size_t left = count_in_variable(variables, symbol, edge, base);
        do
            add_edge(graph, base + edge.offset - start, edge.chunk, edge.is_doubtful);
        while (--left != 0 && next_edge(&edge));
        uint32_t node = end_node(graph);
        make_root(analysis, node, label_variable(analysis, area, symbol->name, start), LASTING);
        if (symbol->name)
            note_variable(analysis, area, node, symbol);
    }
}

static const struct label *label_stack(struct analysis *analysis, const struct map *threads,
                                       int system_id)
{
    const struct profalloc_thread *thread = pfa_map_get(threads, (uint64_t)system_id);
    char *name =
        thread ? new_text("the stack of thread T%" PRIu64 " (%s)", thread->number, thread->name)
               : new_text("the stack of thread %d", system_id);
    const struct label *label = common_label(analysis, "stack", name);
    free(name);
    return label;
}

static void name_area(struct analysis *analysis, const struct map *threads, const struct area *area)
{
    const struct label *label;
    const char *path = area->mapping ? area->mapping->path : "";
    if (area->kind == AREA_MAPPING)
        label = new_label(analysis, "mapping", "the mapping at %#" PRIx64 "%s%s", area->range.start,
                          *path ? " of " : "", path);
    else if (area->kind == AREA_DESCRIPTOR)
        label = common_label(analysis, "thread_local", "pthread keys and dlopened modules");
    else if (area->kind == AREA_EPOLL)
        label =
            new_label(analysis, "kernel", "the events of epoll descriptor %d", area->descriptor);
    else if (area->kind == AREA_INHERITED)
        label = common_label(analysis, "doubtful", "the threads that the parent had at the fork");
    else if (area->thread)
        label = label_stack(analysis, threads, area->thread->system_id);
    else
        label = common_label(analysis, "stack",
                             "threads that are starting, or ended or were lost in a fork");
    bool lasts = area->kind == AREA_MAPPING || area->kind == AREA_DESCRIPTOR;
    make_root(analysis, area->node, label,
              area->kind == AREA_INHERITED ? DOUBTFUL
              : lasts                      ? LASTING
                                           : FLEETING);
}

static void name_roots(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    struct map threads = { 0 }, thread_locals = { 0 };
    for (size_t i = 0; i < analysis->snapshot->thread_count; i++) {
        const struct profalloc_thread *thread = analysis->snapshot->threads[i];
        if (!thread->has_ended)
            pfa_map_put(&analysis->scratch, &threads, (uint64_t)thread->system_id, (void *)thread);
    }
    for (size_t i = 0; i < survey->areas.count; i++) {
        const struct area *area = &survey->areas.items[i];
        if (area->node == NO_NODE ||
            edges_start(&survey->graph, area->node) == edges_start(&survey->graph, area->node + 1))
            continue;
        if (area->kind == AREA_GLOBALS) {
            struct variables variables = find_globals(analysis, area);
            cut_into_variables(analysis, area, variables);
            free_array(variables.symbols);
        } else if (area->kind == AREA_THREAD_LOCALS) {
            struct variables *variables = item_for(&analysis->scratch, &thread_locals,
                                                   (uintptr_t)area->module, sizeof *variables);
            if (!variables->symbols)
                *variables = find_thread_locals(analysis, area);
            cut_into_variables(analysis, area, *variables);
        } else {
            name_area(analysis, &threads, area);
        }
    }
    for (size_t i = 0; i < survey->modules.count; i++) {
        const struct variables *variables =
            pfa_map_get(&thread_locals, (uintptr_t)survey->modules.items[i]);
        free_array(variables ? variables->symbols : NULL);
    }
}

void walk_from_roots(struct analysis *analysis)
{
    struct survey *survey = analysis->survey;
    struct graph *graph = &survey->graph;
    name_roots(analysis);
    if (!survey->is_heap_prepared) {
        drop_vector_ends(analysis);
        doubt_stale_edges(graph, &survey->chunks);
    }
    analysis->walk = walk_graph(graph, survey->is_heap_prepared ? NULL : &survey->chunks);
    make_root(analysis, graph->node_count - 1,
              new_label(analysis, "doubtful", "pointers that may only mark a chunk's end"),
              DOUBTFUL);
}
