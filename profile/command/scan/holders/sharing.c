/* Finds which roots share a chunk. A walk from a root stops at chunks that have as many as a name
 * can list, so the time does not grow with the number of roots. */
#include "profile/command/command.h"
#include "profile/command/scan/array.h"
#include "profile/command/scan/holders/holders.h"

enum { MOST_ROOTS_NAMED = 4 };

struct sharing {
    struct arena *scratch;
    struct list *sets;
    struct map children; /* by parent and root */
};

static bool has_root(const struct root_set *set, const struct label *root)
{
    while (set->size != 0 && set->root != root)
        set = set->parent;
    return set->size != 0;
}

/* The set's own number if it has no room for the root, or has it already. */
static uint32_t with_root(struct sharing *sharing, uint32_t number, const struct label *root)
{
    const struct root_set *set = sharing->sets->items[number];
    if (set->size > MOST_ROOTS_NAMED || has_root(set, root))
        return number;
    root = set->size < MOST_ROOTS_NAMED ? root : NULL;
    struct root_set *child = item_for(sharing->scratch, &sharing->children,
                                      hash_word(number) + (uintptr_t)root, sizeof *child);
    if (child->size == 0) {
        *child =
            (struct root_set){ set, root, (uint32_t)sharing->sets->count, set->size + 1, NULL };
        append(sharing->scratch, sharing->sets, child);
    }
    return child->number;
}

uint32_t *find_root_sets(struct holder_search *search, struct list *sets)
{
    const struct graph *graph = search->graph;
    struct sharing sharing = { .scratch = &search->analysis->scratch, .sets = sets };
    append(sharing.scratch, sets, NEW(sharing.scratch, struct root_set, 1));
    uint32_t *set_of = NEW_ARRAY(uint32_t, graph->chunk_count);
    uint32_t *queue = NEW_ARRAY(uint32_t, graph->chunk_count + 1);
    for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
        if (graph->ranks[node] == UNREACHED)
            continue;
        const struct label *root = search->analysis->roots[node - graph->chunk_count];
        /* Most chunks have the set of the one before. */
        uint32_t old = NO_NODE, new = NO_NODE;
        queue[0] = node;
        for (size_t at = 0, end = 1; at < end; at++) {
            prefetch_edges(graph, queue, at, end);
            for (struct edge edge = edges_of(graph, queue[at]); next_holding_edge(graph, &edge);) {
                if (set_of[edge.chunk] == new)
                    continue;
                if (set_of[edge.chunk] != old) {
                    old = set_of[edge.chunk];
                    new = with_root(&sharing, old, root);
                }
                if (new == old)
                    continue;
                set_of[edge.chunk] = new;
                queue[end++] = edge.chunk;
            }
        }
    }
    free_array(queue);
    return set_of;
}

const struct label *label_root_set(struct analysis *analysis, struct root_set *set)
{
    if (set->size == 1)
        return set->root;
    if (!set->label) {
        char *names = new_text("%s", set->root ? set->root->name : "others");
        for (const struct root_set *rest = set->parent; rest->size != 0; rest = rest->parent) {
            char *longer =
                new_text("%s%s%s", rest->root->name, rest == set->parent ? " and " : ", ", names);
            free(names);
            names = longer;
        }
        set->label = common_label(analysis, "shared", names);
        free(names);
    }
    return set->label;
}
