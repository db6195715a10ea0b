/* One shortest chain of pointers for each holder. Chains that start alike share their steps. */
#include "profile/command/command.h"
#include "profile/command/scan/holders/holders.h"
#include "profile/command/scan/resources.h"

/* A longer chain is cut there. */
enum { MOST_STEPS = 16 };

struct chaining {
    struct holder_search *search;
    uint32_t *before;      /* by chunk */
    uint64_t *has_step;    /* a bit for each chunk whose step lacks its offset */
    uint64_t *is_on_chain; /* a bit for each node that such a step starts from */
    struct map steps;      /* by chunk */
};

/* A root's chain goes down to where most of its memory is. */
static uint32_t example_for(const struct group *group)
{
    for (bool is_root = group->depth == 1; is_root && group->children.count != 0;) {
        const struct group *largest = group->children.items[0];
        if (largest->total.bytes < group->own.bytes)
            break;
        group = largest;
    }
    return group->example;
}

static const struct chain_step *step_to(struct chaining *chaining, uint32_t chunk)
{
    const struct holder_search *search = chaining->search;
    struct chain_step *step = pfa_map_get(&chaining->steps, chunk);
    if (step)
        return step;
    const struct group *group = search->groups.items[search->group_of[chunk]];
    step = NEW(search->analysis->arena, struct chain_step, 1);
    *step = step_to_chunk(search, chunk, group->favourite);
    pfa_map_put(&search->analysis->scratch, &chaining->steps, chunk, step);
    set_bit(chaining->has_step, chunk);
    set_bit(chaining->is_on_chain, chaining->before[chunk]);
    return step;
}

/* Returns the root that it starts from. */
static uint32_t make_chain(struct chaining *chaining, struct holder *holder, uint32_t example)
{
    uint32_t *before = chaining->before, chunk_count = chaining->search->chunks->count;
    uint32_t last_seen[MOST_STEPS];
    size_t length = 0;
    uint32_t node = example;
    for (; node < chunk_count; node = before[node])
        last_seen[length++ % MOST_STEPS] = node;
    holder->step_count = LESSER(length, MOST_STEPS);
    const struct chain_step **chain =
        NEW(chaining->search->analysis->arena, const struct chain_step *, holder->step_count);
    for (size_t i = 0; i < holder->step_count; i++)
        chain[i] = step_to(chaining, last_seen[(length - 1 - i) % MOST_STEPS]);
    holder->chain = chain;
    /* So that the next chain along a long list need not walk what is cut anyway. */
    for (size_t i = MOST_STEPS; i < length; i++) {
        uint32_t next = before[example];
        before[example] = last_seen[length % MOST_STEPS];
        example = next;
    }
    return node;
}

static void find_offsets(struct chaining *chaining)
{
    const struct graph *graph = chaining->search->graph;
    for (size_t node = 0; (node = bitmap_find(chaining->is_on_chain, node, graph->node_count,
                                              true)) < graph->node_count;
         node++) {
        for (struct edge edge = edges_of(graph, (uint32_t)node); next_holding_edge(graph, &edge);) {
            if (!bitmap_get(chaining->has_step, edge.chunk) || chaining->before[edge.chunk] != node)
                continue;
            struct chain_step *step = allocated(pfa_map_get(&chaining->steps, edge.chunk));
            const struct slot *slot =
                slot_in_node(&chaining->search->typing, edge.node, edge.offset);
            step->offset = edge.offset;
            step->field = slot && slot->field ? slot->field->label.name : NULL;
            bitmap_fill(chaining->has_step, edge.chunk, (size_t)edge.chunk + 1, false);
        }
    }
}

/* A global gives its name, and a stack that of the variable which got the chunk, if that is known.
 */
static struct path start_path(const struct holder_search *search, uint32_t root,
                              const struct chain_step *step)
{
    const struct typing *typing = &search->typing;
    const struct typed_root *typed = pfa_map_get(&typing->roots, root);
    const struct slot *slot = slot_in_node(typing, root, step->offset);
    const char *variable =
        search->graph->ranks[root] == LASTING
            ? search->analysis->roots[root - search->chunks->count]->name
        : slot ? typed->finding.variable
               : pfa_map_get(&typing->variables, chunk_at(search->chunks, step->address));
    bool is_plain_pointer =
        slot ? !(slot->flags & (TO_ARRAY | TO_NODE)) : search->graph->ranks[root] != LASTING;
    struct path path = { 0 };
    if (variable) {
        extend_path(&path, "", variable);
        path.joint = ".";
    }
    if (slot && slot->field)
        add_to_path(&path, search, root, step->offset);
    else if (variable)
        path.joint = is_plain_pointer ? "->" : NULL;
    return path;
}

static void write_path(const struct holder_search *search, struct holder *holder, uint32_t root)
{
    if (holder->step_count == 0)
        return;
    struct path path = start_path(search, root, holder->chain[0]);
    for (size_t i = 1; i < holder->step_count; i++)
        add_to_path(&path, search, chunk_at(search->chunks, holder->chain[i - 1]->address),
                    holder->chain[i]->offset);
    if (holder->step_count == MOST_STEPS)
        extend_path(&path, " -> ", "...");
    if (path.has_field)
        holder->path =
            new_label(search->analysis, "", "%s%s", path.is_guess ? "probably " : "", path.text)
                ->name;
    free(path.text);
}

void find_chains(struct holder_search *search)
{
    size_t words = search->graph->node_count / WORD_BITS + 1;
    uint32_t *roots = NEW_ARRAY(uint32_t, search->groups.count);
    uint64_t *is_example = NEW_ARRAY(uint64_t, words);
    for (size_t i = 1; i < search->groups.count; i++) {
        struct group *group = search->groups.items[i];
        uint32_t example = group->holder ? example_for(group) : NO_NODE;
        if (example != NO_NODE)
            set_bit(is_example, example);
    }
    struct chaining chaining = { .search = search,
                                 .before = finish_ways(search->ways, is_example),
                                 .has_step = NEW_ARRAY(uint64_t, words),
                                 .is_on_chain = NEW_ARRAY(uint64_t, words) };
    for (size_t i = 1; i < search->groups.count; i++) {
        struct group *group = search->groups.items[i];
        if (!group->holder)
            continue;
        uint32_t root = roots[i] = make_chain(&chaining, group->holder, example_for(group));
        /* Of the roots that share, the nearest is the likeliest owner. */
        if (group->depth == 1)
            group->holder->name = label_roots(search->analysis, group->sharers,
                                              search->analysis->roots[root - search->chunks->count])
                                      ->name;
    }
    find_offsets(&chaining);
    for (size_t i = 1; i < search->groups.count; i++) {
        const struct group *group = search->groups.items[i];
        if (group->holder)
            write_path(search, group->holder, roots[i]);
    }
    free_array(roots);
    free_array(is_example);
    free_array(chaining.before);
    free_array(chaining.has_step);
    free_array(chaining.is_on_chain);
}
