/* The semi-NCA algorithm, without recursion. Of the reversed graph only the edges that lead to an
 * earlier place are stored, which in a tree is none. */
#include "profile/command/scan/graph/reach.h"

#include "profile/command/query/query.h"
#include "profile/command/scan/resources.h"

#include <string.h>

/* Once a place is done, `least` is the least semidominator from it up to but not at `ancestor`.
 * Until then it is the earliest place that points to it. */
struct shortcut {
    uint32_t ancestor, least;
};

struct work {
    uint32_t count;
    uint32_t *dominator;        /* by place; until the last step, the parent in the walk */
    struct shortcut *shortcuts; /* by place */
    /* By place: where its sources end among all of them; once they are listed, where they start;
     * once it is done, its semidominator. A source is a later place that points to it. */
    uint32_t *semi;
};

/* The sources of some places, one list after another. */
struct sources {
    uint32_t low, high;    /* the places, without `high` */
    uint32_t first, count; /* among the sources of all places */
    uint32_t *places;
};

static void count_sources(struct work *work, const struct walk *walk)
{
    struct back_edge_batch batch;
    for (struct back_edge edge = back_edges_of(walk);
         next_back_edges(&edge, 0, work->count, &batch);) {
        for (size_t i = 0; i < batch.count; i++)
            work->semi[batch.to[i]]++;
    }
    size_t total = 0;
    for (uint32_t at = 0; at < work->count; at++) {
        total += work->semi[at];
        work->semi[at] = (uint32_t)total;
    }
    if (total > UINT32_MAX)
        GIVE_UP("cannot scan: the heap has more than 4 billion pointers that lead back");
}

static struct sources list_sources(struct work *work, const struct walk *walk, uint32_t low,
                                   uint32_t high)
{
    uint32_t *semi = work->semi, first = semi[low - 1], count = semi[high - 1] - first;
    uint32_t *places = NEW_ARRAY(uint32_t, count);
    struct back_edge_batch batch;
    for (struct back_edge edge = back_edges_of(walk); next_back_edges(&edge, low, high, &batch);) {
        for (size_t i = 0; i < batch.count; i++)
            __builtin_prefetch(&semi[batch.to[i]]);
        for (size_t i = 0; i < batch.count; i++)
            __builtin_prefetch(&places[semi[batch.to[i]] - 1 - first]);
        for (size_t i = 0; i < batch.count; i++)
            places[--semi[batch.to[i]] - first] = batch.from[i];
    }
    return (struct sources){ low, high, first, count, places };
}

FAST_PATH void skip_ancestor(struct shortcut *shortcuts, uint32_t at)
{
    struct shortcut own = shortcuts[at], above = shortcuts[own.ancestor];
    shortcuts[at] = (struct shortcut){ above.ancestor, LESSER(own.least, above.least) };
}

/* The least semidominator on the way up from a place, among those after `current`. Halves the way.
 */
FAST_PATH uint32_t least_above(struct shortcut *shortcuts, uint32_t at, uint32_t current)
{
    uint32_t least = UINT32_MAX;
    for (; at > current; at = shortcuts[at].ancestor) {
        if (shortcuts[at].ancestor > current)
            skip_ancestor(shortcuts, at);
        least = LESSER(least, shortcuts[at].least);
    }
    return least;
}

/* Has each of these places, which are done, lead out of them in one step. They are still in the
 * caches now, and later each step among them would be a miss. */
static void flatten(struct shortcut *shortcuts, uint32_t low, uint32_t high)
{
    for (uint32_t at = low; at < high; at++) {
        if (shortcuts[at].ancestor >= low)
            skip_ancestor(shortcuts, at);
    }
}

enum { PREFETCHED_WAYS = 64, PLACES_PER_BLOCK = 64 * KIB };

/* Climbs from the next places in step, so that their misses overlap. */
static void prefetch_ways(const struct shortcut *shortcuts, const uint32_t *starts,
                          uint32_t current)
{
    /* Nearer than this to the current place, a way is in the caches already. So it is after two
     * steps through flattened places, since few places are where those lead. */
    enum { RECENT_PLACES = 16 * KIB, MOST_STEPS = 2 };
    uint32_t ways[PREFETCHED_WAYS];
    size_t count = PREFETCHED_WAYS;
    memcpy(ways, starts, sizeof ways);
    for (int step = 0; step < MOST_STEPS; step++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t above = ways[kept] = shortcuts[ways[i]].ancestor;
            __builtin_prefetch(&shortcuts[above]);
            kept += above > (size_t)current + RECENT_PLACES;
        }
        count = kept;
    }
}

static void find_semidominators(struct work *work, struct sources sources)
{
    uint32_t left = sources.count;
    for (uint32_t at = sources.high; at-- != sources.low;) {
        uint32_t least = work->shortcuts[at].least;
        while (sources.first + left > work->semi[at]) {
            if (left % PREFETCHED_WAYS == 0)
                prefetch_ways(work->shortcuts, &sources.places[left - PREFETCHED_WAYS], at);
            uint32_t found = least_above(work->shortcuts, sources.places[--left], at);
            least = LESSER(least, found);
        }
        work->semi[at] = work->shortcuts[at].least = least;
        if (at % PLACES_PER_BLOCK == 0)
            flatten(work->shortcuts, at, LESSER(at + PLACES_PER_BLOCK, work->count));
    }
    free_array(sources.places);
}

/* A dominator is the first of the parent's dominators that is not after the semidominator. Each
 * place also has a jump further up, of a length that makes the climb logarithmic: otherwise a long
 * list whose nodes an array points to would take quadratic time. Leaves in `semi` the structures
 * that the walk's own edges make. */
static void climb_to_dominators(struct work *work)
{
    uint32_t *dominator = work->dominator;
    /* The shortcuts are done with, and their memory is resident. */
    uint32_t *depth = (uint32_t *)work->shortcuts, *jump = depth + work->count;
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
    struct back_edge_batch batch;
    for (struct back_edge edge = back_edges_of(walk);
         next_back_edges(&edge, 0, walk->count, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            __builtin_prefetch(&dominators.dominator[batch.to[i]]);
            __builtin_prefetch(&structure[batch.to[i]]);
        }
        for (size_t i = 0; i < batch.count; i++)
            __builtin_prefetch(&structure[structure[batch.to[i]]]);
        for (size_t i = 0; i < batch.count; i++) {
            if (dominators.dominator[batch.from[i]] != dominators.dominator[batch.to[i]])
                continue;
            uint32_t a = first_of_structure(structure, batch.from[i]);
            uint32_t b = first_of_structure(structure, batch.to[i]);
            structure[GREATER(a, b)] = LESSER(a, b);
        }
    }
    for (uint32_t place = 0; place < walk->count; place++)
        structure[place] = structure[structure[place]];
}

struct dominators find_dominators(struct walk *walk)
{
    struct work work = { .count = walk->count,
                         .dominator = walk->parent,
                         .shortcuts = NEW_ARRAY(struct shortcut, walk->count),
                         .semi = NEW_ARRAY(uint32_t, walk->count) };
    for (uint32_t at = 0; at < work.count; at++)
        work.shortcuts[at] = (struct shortcut){ walk->parent[at], walk->first_source[at] };
    free_array(walk->first_source);
    walk->parent = walk->first_source = NULL;
    count_sources(&work, walk);
    /* Half of the sources at a time, since this is where the scan needs the most memory. */
    uint32_t middle = 1;
    while (work.semi[middle - 1] < work.semi[work.count - 1] / 2)
        middle++;
    find_semidominators(&work, list_sources(&work, walk, middle, work.count));
    find_semidominators(&work, list_sources(&work, walk, 1, middle));
    climb_to_dominators(&work);
    free_array(work.shortcuts);
    struct dominators dominators = { work.dominator, work.semi };
    join_structures(dominators, walk);
    return dominators;
}
