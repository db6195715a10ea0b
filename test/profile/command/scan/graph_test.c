/* On random graphs, the quick algorithms agree with the definitions. */
#include "profile/command/scan/graph/reach.h"
#include "profile/command/scan/resources.h"
#include "test/support/support.h"

#include <string.h>

enum { CHUNKS = 58, ROOTS = 6, NODES = CHUNKS + ROOTS, ROUNDS = 400 };

#define BIT(node) ((uint64_t)1 << (node))
#define LASTING_ROOTS (BIT(CHUNKS) * 15)
#define FLEETING_ROOTS (BIT(CHUNKS) * 48)

static uint64_t targets[NODES];

static struct graph random_graph(uint64_t seed)
{
    struct graph graph = { .chunk_count = CHUNKS };
    uint64_t most_edges = 2 + seed % 4;
    for (uint32_t node = 0; node < NODES; node++) {
        targets[node] = 0;
        for (uint64_t left = next_random(&seed) % most_edges + next_random(&seed) % 2; left--;) {
            uint32_t chunk = (uint32_t)(next_random(&seed) % CHUNKS);
            add_edge(&graph, 0, chunk, false);
            targets[node] |= BIT(chunk);
        }
        end_node(&graph);
        graph.ranks[node] = BIT(node) & LASTING_ROOTS ? LASTING : node < CHUNKS ? 0 : FLEETING;
    }
    return graph;
}

static uint64_t reached_from(uint64_t starts, uint64_t avoided)
{
    uint64_t reached = starts & ~avoided;
    for (uint64_t done = 0; done != reached;) {
        unsigned node = lowest_bit(reached & ~done);
        done |= BIT(node);
        reached |= targets[node] & ~avoided;
    }
    return reached;
}

static void a_dominator_is_what_a_chunk_cannot_do_without(void **state)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct graph graph = random_graph(seed);
        struct walk walk = walk_graph(&graph, NULL);
        struct dominators dominators = find_dominators(&walk);
        uint64_t lasting = reached_from(LASTING_ROOTS, 0);
        uint64_t all = lasting | reached_from(FLEETING_ROOTS, 0);
        for (uint32_t node = 0; node < NODES; node++) {
            assert_int_equal(graph.ranks[node], lasting & BIT(node) ? LASTING
                                                : all & BIT(node)   ? FLEETING
                                                                    : UNREACHED);
            uint64_t kept = reached_from(LASTING_ROOTS, BIT(node)) |
                            reached_from(FLEETING_ROOTS, BIT(node) | lasting);
            uint64_t dominated = 0;
            for (uint32_t other = 0; other < NODES; other++) {
                for (uint32_t at = walk.place[other]; at != 0; at = dominators.dominator[at])
                    dominated |= at == walk.place[node] ? BIT(other) : 0;
            }
            assert_int_equal(dominated, all & ~kept);
        }
        free_array(dominators.dominator);
        free_array(dominators.structure);
        free_walk(&walk);
        free_graph(&graph);
    }
}

static void a_leak_is_direct_if_it_leads_to_all_that_leads_to_it(void **state)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct graph graph = random_graph(seed);
        uint32_t *leaders;
        uint64_t *is_direct = find_direct_leaks(&graph, &leaders), reaches[CHUNKS], expected = 0;
        for (uint32_t chunk = 0; chunk < CHUNKS; chunk++)
            reaches[chunk] = reached_from(BIT(chunk), 0);
        for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
            uint64_t sources = 0;
            for (uint32_t other = 0; other < CHUNKS; other++)
                sources |= reaches[other] & BIT(chunk) ? BIT(other) : 0;
            expected |= sources & ~reaches[chunk] ? 0 : BIT(chunk);
        }
        assert_int_equal(*is_direct, expected);
        for (uint32_t pair = 0; pair < CHUNKS * CHUNKS; pair++) {
            uint32_t a = pair / CHUNKS, b = pair % CHUNKS;
            bool is_cycle = expected & BIT(a) && reaches[a] & BIT(b) && reaches[b] & BIT(a);
            if (a != b)
                assert_int_equal(leaders && leaders[a] != 0 && leaders[a] == leaders[b], is_cycle);
        }
        free_array(leaders);
        free_array(is_direct);
        free_graph(&graph);
    }
}

static unsigned steps_from_roots(uint32_t chunk)
{
    unsigned steps = 0;
    for (uint64_t reached = LASTING_ROOTS; !(reached & BIT(chunk)); steps++) {
        for (uint64_t left = reached; left; left &= left - 1)
            reached |= targets[lowest_bit(left)];
    }
    return steps;
}

static void a_way_is_a_shortest_one(void **state)
{
    for (uint64_t seed = 1, random = 1; seed <= ROUNDS; seed++) {
        struct graph graph = random_graph(seed);
        struct walk walk = walk_graph(&graph, NULL);
        uint64_t wanted = reached_from(LASTING_ROOTS, 0) & next_random(&random) % BIT(CHUNKS);
        uint32_t *before = finish_ways(begin_ways(&graph), &wanted);
        for (; wanted; wanted &= wanted - 1) {
            uint32_t node = lowest_bit(wanted);
            for (unsigned steps = steps_from_roots(node); steps != 0; steps--) {
                assert_true(node < CHUNKS && targets[before[node]] & BIT(node));
                node = before[node];
            }
            assert_true(BIT(node) & LASTING_ROOTS);
        }
        free_array(before);
        free_walk(&walk);
        free_graph(&graph);
    }
}

static void a_graph_is_the_same_however_it_was_cut(void **state)
{
    for (uint32_t cut = 0; cut <= NODES; cut++) {
        struct graph whole = random_graph(cut + 1), parts[] = { graph_from(0), graph_from(cut) };
        for (uint32_t node = 0; node < NODES; node++) {
            for (struct edge edge = edges_of(&whole, node); next_edge(&edge);)
                add_edge(&parts[node >= cut], edge.offset, edge.chunk, false);
            end_node(&parts[node >= cut]);
        }
        append_graph(&parts[0], &parts[1]);
        assert_int_equal(parts[0].node_count, NODES);
        assert_memory_equal(parts[0].first_edge, whole.first_edge, (NODES + 1) * sizeof(uint32_t));
        assert_memory_equal(parts[0].edges, whole.edges, whole.edge_bytes);
        free_graph(&parts[0]);
        free_graph(&whole);
    }
}

static uint32_t add_root_of_first_chunk(struct graph *graph)
{
    add_edge(graph, 0, 0, false);
    uint32_t root = end_node(graph);
    graph->ranks[root] = LASTING;
    return root;
}

/* Each block is a ring that can be entered only from its first chunk, and that from the one before.
 */
static void dominators_hold_in_a_graph_too_large_for_one_batch(void **state)
{
    enum { BLOCK = 40000, BLOCKS = 3, COUNT = BLOCK * BLOCKS };
    struct graph graph = { .chunk_count = COUNT };
    uint64_t seed = 1;
    for (uint32_t chunk = 0; chunk < COUNT; chunk++) {
        uint32_t first = chunk - chunk % BLOCK, last = first + BLOCK - 1;
        if (chunk != last)
            add_edge(&graph, 0, chunk + 1, false);
        /* The second way into each chunk leads over the last one and backwards. */
        if (chunk == first)
            add_edge(&graph, 0, last, false);
        else
            add_edge(&graph, 0, chunk - 1, false);
        if (chunk == first && last + 1 != COUNT)
            add_edge(&graph, 0, last + 1, false);
        add_edge(&graph, 0, (uint32_t)(next_random(&seed) % (last + 1)), false);
        end_node(&graph);
    }
    add_root_of_first_chunk(&graph);
    struct walk walk = walk_graph(&graph, NULL);
    struct dominators dominators = find_dominators(&walk);
    for (uint32_t chunk = 1; chunk < COUNT; chunk++)
        assert_int_equal(dominators.dominator[walk.place[chunk]],
                         walk.place[(chunk - 1) / BLOCK * BLOCK]);
    free_array(dominators.dominator);
    free_array(dominators.structure);
    free_walk(&walk);
    free_graph(&graph);
}

/* The slow way: from its parent, each place's dominator rises until all its sources lie below it.
 */
static uint32_t *dominators_by_iteration(const struct graph *graph, const struct walk *walk)
{
    uint32_t *above = NEW_ARRAY(uint32_t, walk->count);
    memcpy(above, walk->parent, walk->count * sizeof *above);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t node = 0; node < graph->node_count; node++) {
            for (struct edge edge = edges_of(graph, node); next_edge(&edge);) {
                uint32_t *own = &above[walk->place[edge.chunk]], source = walk->place[node];
                while (source != *own) {
                    has_changed |= source < *own;
                    if (source < *own)
                        *own = above[*own];
                    else
                        source = above[source];
                }
            }
        }
    }
    return above;
}

static void dominators_hold_along_a_long_list_with_short_cuts(void **state)
{
    enum { COUNT = 140000, REACH = 12, LISTS = 12 };
    for (uint64_t seed = 1, list = 0; list < LISTS; list++) {
        struct graph graph = { .chunk_count = COUNT };
        for (uint32_t chunk = 0; chunk < COUNT; chunk++) {
            uint32_t near = chunk + (uint32_t)(next_random(&seed) % (4 * REACH)) - 3 * REACH;
            add_edge(&graph, 0, LESSER(chunk + 1, COUNT - 1U), false);
            if (near < COUNT && next_random(&seed) % 4 == 0)
                add_edge(&graph, 0, near, false);
            end_node(&graph);
        }
        add_root_of_first_chunk(&graph);
        struct walk walk = walk_graph(&graph, NULL);
        uint32_t *expected = dominators_by_iteration(&graph, &walk);
        struct dominators dominators = find_dominators(&walk);
        assert_true(memcmp(dominators.dominator, expected, walk.count * sizeof *expected) == 0);
        free_array(expected);
        free_array(dominators.dominator);
        free_array(dominators.structure);
        free_walk(&walk);
        free_graph(&graph);
    }
}

/* The first few have ever more edges, of which only the last leads on. */
static void a_list_is_walked_whatever_the_length_of_its_edges(void **state)
{
    enum { COUNT = 3000, LONG_ONES = 21 };
    struct graph graph = { .chunk_count = COUNT };
    for (uint32_t chunk = 0; chunk < COUNT; chunk++) {
        for (uint64_t left = chunk < LONG_ONES ? BIT(chunk) - 1 : 0; left != 0; left--)
            add_edge(&graph, 0, 0, false);
        add_edge(&graph, 0, (chunk + 1) % COUNT, false);
        end_node(&graph);
    }
    uint32_t root = add_root_of_first_chunk(&graph);
    struct walk walk = walk_graph(&graph, NULL);
    for (uint32_t chunk = 0; chunk < COUNT; chunk++)
        assert_int_equal(walk.place[chunk], walk.place[root] + 1 + chunk);
    free_walk(&walk);
    free_graph(&graph);
}

static void an_edge_of_any_length_is_read_back_and_can_be_doubted(void **state)
{
    for (unsigned bits = 0; bits <= ADDRESS_BITS; bits++) {
        uint64_t offset = BIT(bits) - 1;
        uint32_t chunk = (uint32_t)(offset / 2);
        struct graph graph = { 0 };
        end_node(&graph);
        add_edge(&graph, offset, chunk, false);
        add_edge(&graph, offset + 1, 0, false);
        struct edge edge = edges_of(&graph, end_node(&graph));
        doubt_edge(graph.edges);
        assert_true(next_edge(&edge) && edge.is_doubtful);
        assert_int_equal(edge.offset, offset);
        assert_int_equal(edge.chunk, chunk);
        assert_true(next_edge(&edge) && !edge.is_doubtful);
        assert_int_equal(edge.offset, offset + 1);
        assert_int_equal(edge.chunk, 0);
        assert_false(next_edge(&edge));
        free_graph(&graph);
    }
}

static void addresses_lead_to_their_chunks(void **state)
{
    const uint64_t far = (uint64_t)5 << 30, live[] = { 0x5, 0x1 };
    struct chunks chunks = { 0 };
    add_slab(&chunks, far - 4096, (uint64_t)3 << 30, 1, live);
    add_slab(&chunks, 0x10000, 48, 65, live);
    add_slab(&chunks, 0x10000 + 65 * 48, 16, 1, live);
    assert_true(number_chunks(&chunks));
    const uint64_t cases[][2] = {
        { 0xffff, NO_NODE },       { 0x10000, 0 },       { 0x10000 + 47, 0 },
        { 0x10000 + 48, NO_NODE }, { 0x10000 + 96, 1 },  { 0x10000 + 64 * 48 + 47, 2 },
        { 0x10000 + 65 * 48, 3 },  { far / 2, NO_NODE }, { far - 4097, NO_NODE },
        { far + (1U << 31), 4 },   { 2 * far, NO_NODE }, { UINT64_MAX, NO_NODE },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(chunk_at(&chunks, cases[i][0]), cases[i][1]);
    assert_int_equal(address_of_chunk(&chunks, 2), 0x10000 + 64 * 48);
    assert_int_equal(chunks.slabs[chunks.slab_count].first_chunk, 5);
    free_chunks(&chunks);

    struct chunks overlapping = { 0 };
    add_slab(&overlapping, 0x10000, 48, 65, live);
    add_slab(&overlapping, 0x10100, 48, 65, live);
    assert_false(number_chunks(&overlapping));
}

static void a_huge_chunk_whose_place_was_taken_while_it_moved_is_joined(void **state)
{
    struct chunks chunks = { 0 };
    const uint64_t live = 1;
    add_slab(&chunks, 100 * MIB, 40 * MIB, 1, &live);
    add_slab(&chunks, 120 * MIB, 30 * MIB, 1, &live);
    add_slab(&chunks, 150 * MIB, 30 * MIB, 1, &live);
    assert_true(number_chunks(&chunks));
    assert_int_equal(chunks.count, 2);
    assert_int_equal(chunk_at(&chunks, 100 * MIB), 0);
    assert_int_equal(chunk_at(&chunks, 150 * MIB - 1), 0);
    assert_int_equal(chunk_at(&chunks, 150 * MIB), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dominator_is_what_a_chunk_cannot_do_without),
        cmocka_unit_test(a_leak_is_direct_if_it_leads_to_all_that_leads_to_it),
        cmocka_unit_test(a_way_is_a_shortest_one),
        cmocka_unit_test(a_graph_is_the_same_however_it_was_cut),
        cmocka_unit_test(dominators_hold_in_a_graph_too_large_for_one_batch),
        cmocka_unit_test(dominators_hold_along_a_long_list_with_short_cuts),
        cmocka_unit_test(a_list_is_walked_whatever_the_length_of_its_edges),
        cmocka_unit_test(an_edge_of_any_length_is_read_back_and_can_be_doubted),
        cmocka_unit_test(addresses_lead_to_their_chunks),
        cmocka_unit_test(a_huge_chunk_whose_place_was_taken_while_it_moved_is_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
