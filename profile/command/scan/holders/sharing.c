/* Finds which roots share a chunk. A walk from a root stops at chunks that have as many as a name
 * can list, so the time does not grow with the number of roots. */
#include "profile/command/command.h"
#include "profile/command/scan/array.h"
#include "profile/command/scan/holders/holders.h"

enum { MOST_LATER_ROOTS = 3 };

struct sharing {
    struct arena *scratch;
    struct list *sets;
    struct map children; /* by parent and root */
    const struct graph *graph;
    uint32_t *set_of, *queue;
    uint32_t before, after; /* the last change of a set, which most chunks repeat */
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
    if (set->size > MOST_LATER_ROOTS || has_root(set, root))
        return number;
    root = set->size < MOST_LATER_ROOTS ? root : NULL;
    struct root_set *child = item_for(sharing->scratch, &sharing->children,
                                      hash_word(number) + (uintptr_t)root, sizeof *child);
    if (child->size == 0) {
        *child = (struct root_set){ set, root, (uint32_t)sharing->sets->count, set->size + 1 };
        append(sharing->scratch, sharing->sets, child);
    }
    return child->number;
}

/* Returns whether the chunk's set has changed. */
FAST_PATH bool add_root(struct sharing *sharing, uint32_t chunk, const struct label *root)
{
    uint32_t *set = &sharing->set_of[chunk];
    if (*set == sharing->after)
        return false;
    if (*set != sharing->before) {
        sharing->before = *set;
        sharing->after = with_root(sharing, *set, root);
    }
    *set = sharing->after;
    return sharing->after != sharing->before;
}

static void spread_root(struct sharing *sharing, uint32_t start, const struct label *root)
{
    const struct graph *graph = sharing->graph;
    uint32_t *queue = sharing->queue;
    queue[0] = start;
    for (size_t at = 0, end = add_root(sharing, start, root); at < end; at++) {
        prefetch_edges(graph, queue, at, end);
        for (struct edge edge = edges_of(graph, queue[at]); next_holding_edge(graph, &edge);) {
            if (add_root(sharing, edge.chunk, root))
                queue[end++] = edge.chunk;
        }
    }
}

/* A root reaches what an earlier one has met only through an edge that leads back past it. */
uint32_t *find_later_roots(struct holder_search *search, const uint32_t *nodes, struct list *sets)
{
    const struct walk *walk = &search->analysis->walk;
    uint32_t chunk_count = search->graph->chunk_count;
    struct sharing sharing = { .scratch = &search->analysis->scratch,
                               .sets = sets,
                               .graph = search->graph,
                               .set_of = NEW_ARRAY(uint32_t, chunk_count),
                               .queue = NEW_ARRAY(uint32_t, chunk_count) };
    append(sharing.scratch, sets, NEW(sharing.scratch, struct root_set, 1));
    const uint32_t *root = walk->roots, *last = root + walk->root_count - 1;
    for (struct back_edge edge = back_edges_of(walk); next_back_edge(&edge);) {
        for (; root != last && walk->place[root[1]] <= edge.from; root++)
            sharing.before = sharing.after = NO_NODE;
        if (edge.to < walk->place[*root])
            spread_root(&sharing, nodes[edge.to], search->analysis->roots[*root - chunk_count]);
    }
    free_array(sharing.queue);
    return sharing.set_of;
}

const struct label *label_roots(struct analysis *analysis, struct sharers sharers,
                                const struct label *leader)
{
    char *names = NULL;
    for (const struct root_set *set = sharers.later; set; set = set->parent) {
        const struct label *root = set->size != 0 ? set->root : sharers.first;
        if (root == leader || (root == sharers.first && set->size != 0))
            continue;
        char *longer = new_text("%s%s%s", names ? ", " : " and ", root ? root->name : "others",
                                names ? names : "");
        free(names);
        names = longer;
    }
    if (!names)
        return leader;
    char *all = new_text("%s%s", leader->name, names);
    const struct label *label = common_label(analysis, "shared", all);
    free(all);
    free(names);
    return label;
}
