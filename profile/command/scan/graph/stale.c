/* A type has its pointers at the same offsets in every chunk. What is left over in padding and in
 * unused tails lies anywhere, and one such word into a list would make all the rest look shared. */
#include "profile/command/scan/graph/stale.h"

#include "alloc/slab/size_class.h"
#include "profile/command/scan/array.h"

/* An offset is rare if fewer than one chunk in this many has a pointer there. */
enum { RARE_ONE_IN = 16 };

struct sieve {
    struct graph *graph;
    const struct chunks *chunks;
    uint32_t population[SMALL_CLASSES];
    uint32_t *pointers[SMALL_CLASSES]; /* by word of a chunk */
    uint64_t *is_reached;
    uint32_t *queue, queued;
    struct suspect {
        uint8_t *edge;
        uint32_t chunk;
    } * suspects;
    size_t suspect_count;
};

/* SMALL_CLASSES for a root or a large chunk. */
static unsigned class_of_node(const struct sieve *sieve, uint32_t node)
{
    uint64_t size = node < sieve->graph->chunk_count ? size_of_chunk(sieve->chunks, node) : 0;
    return size != 0 && size <= LARGEST_SMALL_SIZE ? small_class_of(size) : SMALL_CLASSES;
}

static bool is_rare(const struct sieve *sieve, unsigned size_class, size_t word)
{
    return sieve->pointers[size_class][word] < sieve->population[size_class] / RARE_ONE_IN;
}

/* Returns whether any pointer is at a rare offset. */
static bool count_pointers(struct sieve *sieve)
{
    for (uint32_t chunk = 0; chunk < sieve->graph->chunk_count; chunk++) {
        unsigned size_class = class_of_node(sieve, chunk);
        if (size_class == SMALL_CLASSES)
            continue;
        sieve->population[size_class]++;
        for (struct edge edge = edges_of(sieve->graph, chunk); next_edge(&edge);)
            sieve->pointers[size_class][edge.offset / sizeof(uint64_t)]++;
    }
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        for (size_t word = 0; word < chunk_size_of(size_class) / sizeof(uint64_t); word++) {
            if (sieve->pointers[size_class][word] != 0 && is_rare(sieve, size_class, word))
                return true;
        }
    }
    return false;
}

static void reach(struct sieve *sieve, uint32_t node)
{
    if (!bitmap_get(sieve->is_reached, node)) {
        set_bit(sieve->is_reached, node);
        sieve->queue[sieve->queued++] = node;
    }
}

static void follow_common_edges(struct sieve *sieve, uint32_t node)
{
    unsigned size_class = class_of_node(sieve, node);
    struct edge edge = edges_of(sieve->graph, node);
    for (const uint8_t *start = edge.next; next_edge(&edge); start = edge.next) {
        if (edge.is_doubtful)
            continue;
        if (size_class != SMALL_CLASSES &&
            is_rare(sieve, size_class, edge.offset / sizeof(uint64_t)))
            *APPEND(sieve->suspects, sieve->suspect_count) =
                (struct suspect){ (uint8_t *)start, edge.chunk };
        else
            reach(sieve, edge.chunk);
    }
}

/* Those whose chunks nothing else has reached are all believed at once, and so may share one. */
static void judge_suspects(struct sieve *sieve)
{
    for (size_t i = 0; i < sieve->suspect_count; i++) {
        if (bitmap_get(sieve->is_reached, sieve->suspects[i].chunk))
            doubt_edge(sieve->suspects[i].edge);
    }
    for (size_t i = 0; i < sieve->suspect_count; i++)
        reach(sieve, sieve->suspects[i].chunk);
    sieve->suspect_count = 0;
}

void doubt_stale_edges(struct graph *graph, const struct chunks *chunks)
{
    struct sieve sieve = { .graph = graph,
                           .chunks = chunks,
                           .is_reached = NEW_BITMAP(graph->node_count),
                           .queue = NEW_ARRAY(uint32_t, graph->node_count) };
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++)
        sieve.pointers[size_class] =
            NEW_ARRAY(uint32_t, chunk_size_of(size_class) / sizeof(uint64_t));
    bool has_rare_edges = count_pointers(&sieve);
    for (uint32_t node = graph->chunk_count; has_rare_edges && node < graph->node_count; node++) {
        if (graph->ranks[node] == LASTING)
            reach(&sieve, node);
    }
    for (uint32_t at = 0; at < sieve.queued;) {
        prefetch_edges(graph, sieve.queue, at, sieve.queued);
        follow_common_edges(&sieve, sieve.queue[at++]);
        if (at == sieve.queued)
            judge_suspects(&sieve);
    }
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++)
        free_array(sieve.pointers[size_class]);
    free_array(sieve.suspects);
    free_array(sieve.queue);
    free_array(sieve.is_reached);
}
