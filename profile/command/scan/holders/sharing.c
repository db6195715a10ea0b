/* Finds which roots share a chunk, so that its holder can be called "by_name and by_age".
 *
 * The walk went from one root after another, and met each chunk once. That gives a chunk its first
 * root. Say that by_name was walked first, and met all the records. The walk from by_age then found
 * its pointers to them, but went no further: it left them as edges that lead back to an earlier
 * root's chunks. From each such edge, by_age is now spread over all that lies below it.
 *
 * A name lists only a few roots. A chunk that has those and "others" takes no more, and spreading
 * stops at a chunk that is unchanged. So each is visited a few times, however many roots there are.
 *
 * Millions of chunks have a handful of different sets of roots. So a chunk has only the number of
 * its set, and each set is kept once, as a smaller set plus one root. Number 0 is the empty set. */
#include "profile/command/command.h"
#include "profile/command/scan/holders/holders.h"
#include "profile/command/scan/resources.h"

enum { MOST_LATER_ROOTS = 3 };

struct sharing {
    struct arena *scratch;
    struct list *sets;     /* by number */
    struct map known_sets; /* by the smaller set and the root that was added to it */
    const struct graph *graph;
    uint32_t *set_of; /* by chunk */
    uint32_t *queue;
    /* Adding the current root last turned the first set into the second. Neighbouring chunks mostly
     * have the same set, so this saves looking it up. NO_NODE if the root is new. */
    uint32_t last_old_set, last_new_set;
};

static bool has_root(const struct root_set *set, const struct label *root)
{
    while (set->size != 0 && set->root != root)
        set = set->parent;
    return set->size != 0;
}

/* The number of the set that has this root too. That is the same set if it has it already, or if
 * it is full. */
static uint32_t with_root(struct sharing *sharing, uint32_t number, const struct label *root)
{
    const struct root_set *set = sharing->sets->items[number];
    if (set->size > MOST_LATER_ROOTS || has_root(set, root))
        return number;
    root = set->size < MOST_LATER_ROOTS ? root : NULL; /* "others", which fills the set */
    struct root_set *larger = item_for(sharing->scratch, &sharing->known_sets,
                                       hash_word(number) + (uintptr_t)root, sizeof *larger);
    if (larger->size == 0) {
        *larger = (struct root_set){ set, root, (uint32_t)sharing->sets->count, set->size + 1 };
        append(sharing->scratch, sharing->sets, larger);
    }
    return larger->number;
}

/* Returns whether the chunk's set has changed. */
FAST_PATH bool add_root(struct sharing *sharing, uint32_t chunk, const struct label *root)
{
    uint32_t *set = &sharing->set_of[chunk];
    if (*set == sharing->last_new_set)
        return false;
    if (*set != sharing->last_old_set) {
        sharing->last_old_set = *set;
        sharing->last_new_set = with_root(sharing, *set, root);
    }
    *set = sharing->last_new_set;
    return sharing->last_new_set != sharing->last_old_set;
}

/* Adds the root to a chunk, and to all that it holds. */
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
    const uint32_t *root = walk->roots, *last_root = root + walk->root_count - 1;
    for (struct back_edge edge = back_edges_of(walk); next_back_edge(&edge);) {
        /* The edges come in the order of the walk, so each belongs to the last root before it. */
        for (; root != last_root && walk->place[root[1]] <= edge.from; root++)
            sharing.last_old_set = sharing.last_new_set = NO_NODE;
        bool leads_to_earlier_root = edge.to < walk->place[*root];
        if (leads_to_earlier_root)
            spread_root(&sharing, nodes[edge.to], search->analysis->roots[*root - chunk_count]);
    }
    free_array(sharing.queue);
    return sharing.set_of;
}

const struct label *label_roots(struct analysis *analysis, struct sharers sharers,
                                const struct label *leader)
{
    /* The sets lead from the last root back to the first, so the text grows at its front. The empty
     * set at the end stands for the root whose walk met the chunk. */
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
