/* The semi-NCA algorithm, without recursion. Of the reversed graph only the edges that lead to an
 * earlier place are stored, which in a tree is none. */
#include "profile/command/scan/graph/dominators.h"

#include "profile/command/inspect/inspect.h"
#include "profile/command/scan/array.h"

#include <string.h>

struct work {
    uint32_t count;
    uint32_t *dominator; /* by place; until the last step, the parent in the walk */
    /* By place. Once a place is done, the least `semi` from it up to but not at its `ancestor`. */
    uint32_t *label;
    uint32_t *ancestor;
    uint32_t *sources; /* the later places that point to each place, one list after another */
    /* By place: where its sources start; once it is done, its semidominator. */
    uint32_t *semi;
    size_t source_count;
};

static void list_sources(struct work *work, const struct walk *walk)
{
    for (struct back_edge edge = back_edges_of(walk); next_back_edge(&edge);)
        work->semi[edge.to]++;
    for (uint32_t at = 0; at < work->count; at++) {
        work->source_count += work->semi[at];
        work->semi[at] = (uint32_t)work->source_count;
    }
    if (work->source_count > UINT32_MAX)
        GIVE_UP("cannot scan: the heap has more than 4 billion pointers that lead back");
    work->sources = NEW_ARRAY(uint32_t, work->source_count);
    for (struct back_edge edge = back_edges_of(walk); next_back_edge(&edge);)
        work->sources[--work->semi[edge.to]] = edge.from;
}

/* The least semidominator on the way up from a place, among those after `current`. Halves the way.
 */
FAST_PATH uint32_t least_above(struct work *work, uint32_t at, uint32_t current)
{
    uint32_t *label = work->label, *ancestor = work->ancestor, least = UINT32_MAX;
    for (; at > current; at = ancestor[at]) {
        uint32_t above = ancestor[at];
        if (above > current) {
            label[at] = LESSER(label[at], label[above]);
            ancestor[at] = ancestor[above];
        }
        least = LESSER(least, label[at]);
    }
    return least;
}

static void find_semidominators(struct work *work)
{
    enum { AHEAD = 16 };
    size_t source = work->source_count;
    for (uint32_t at = work->count; --at != 0;) {
        uint32_t least = work->label[at];
        while (source > work->semi[at]) {
            if (source > AHEAD) {
                __builtin_prefetch(&work->ancestor[work->sources[source - AHEAD]]);
                __builtin_prefetch(&work->label[work->sources[source - AHEAD]]);
            }
            uint32_t found = least_above(work, work->sources[--source], at);
            least = LESSER(least, found);
        }
        work->semi[at] = work->label[at] = least;
    }
}

/* A dominator is the first of the parent's dominators that is not after the semidominator. Each
 * place also has a jump further up, of a length that makes the climb logarithmic: otherwise a long
 * list whose nodes an array points to would take quadratic time. Leaves in `semi` the structures
 * that the walk's own edges make. */
static void climb_to_dominators(struct work *work)
{
    uint32_t *dominator = work->dominator, *depth = work->label, *jump = work->ancestor;
    depth[0] = jump[0] = 0;
    for (uint32_t at = 1; at < work->count; at++) {
        uint32_t parent = dominator[at], above = parent, semi = work->semi[at];
        while (above > semi)
            above = jump[above] > semi ? jump[above] : dominator[above];
        dominator[at] = above;
        work->semi[at] = parent != 0 && dominator[parent] == above ? work->semi[parent] : at;
        depth[at] = depth[above] + 1;
        bool are_jumps_equal =
            depth[above] - depth[jump[above]] == depth[jump[above]] - depth[jump[jump[above]]];
        jump[at] = are_jumps_equal ? jump[jump[above]] : above;
    }
}

static uint32_t first_of_structure(uint32_t *structure, uint32_t place)
{
    while (structure[place] != place)
        place = structure[place] = structure[structure[place]];
    return place;
}

static void join_structures(struct dominators dominators, const struct walk *walk)
{
    uint32_t *structure = dominators.structure;
    for (struct back_edge edge = back_edges_of(walk); next_back_edge(&edge);) {
        if (dominators.dominator[edge.from] != dominators.dominator[edge.to])
            continue;
        uint32_t a = first_of_structure(structure, edge.from);
        uint32_t b = first_of_structure(structure, edge.to);
        structure[GREATER(a, b)] = LESSER(a, b);
    }
    for (uint32_t place = 0; place < walk->count; place++)
        structure[place] = structure[structure[place]];
}

struct dominators find_dominators(struct walk *walk)
{
    struct work work = { .count = walk->count,
                         .dominator = walk->parent,
                         .label = walk->first_source,
                         .ancestor = NEW_ARRAY(uint32_t, walk->count),
                         .semi = NEW_ARRAY(uint32_t, walk->count) };
    walk->parent = walk->first_source = NULL;
    memcpy(work.ancestor, work.dominator, work.count * sizeof *work.ancestor);
    list_sources(&work, walk);
    find_semidominators(&work);
    free_array(work.sources);
    climb_to_dominators(&work);
    free_array(work.label);
    free_array(work.ancestor);
    struct dominators dominators = { work.dominator, work.semi };
    join_structures(dominators, walk);
    return dominators;
}
