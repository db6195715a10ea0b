/* A type has its pointers at the same offsets in every chunk. What is left over in padding and in
 * unused tails lies anywhere, and one such word into a list would make all the rest look shared. */
#include "profile/command/scan/graph/graph.h"

#include "profile/command/scan/resources.h"

/* An offset is rare if fewer than one chunk in this many has a pointer there. */
enum { RARE_ONE_IN = 16 };
/* A larger chunk is an array or a buffer, and no type. Each size up to it has an index. */
enum { LARGEST_TYPE = 64 * KIB, SIZE_COUNT = LARGEST_TYPE / sizeof(uint64_t) + 1 };

struct sieve {
    struct graph *graph;
    const struct chunks *chunks;
    uint32_t *population; /* by the size of a chunk in words */
    uint32_t **pointers;  /* by that, and then by word */
    uint64_t *is_reached;
    uint32_t *queue, queued;
    struct suspect {
        uint8_t *edge;
        uint32_t chunk;
    } * suspects;
    size_t suspect_count;
};

/* 0 for a root or a large chunk. */
static size_t words_in(const struct sieve *sieve, uint32_t node)
{
    uint64_t size = node < sieve->graph->chunk_count ? size_of_chunk(sieve->chunks, node) : 0;
    return size <= LARGEST_TYPE ? size / sizeof(uint64_t) : 0;
}

static bool is_rare(const struct sieve *sieve, size_t words, size_t word)
{
    return sieve->pointers[words][word] < sieve->population[words] / RARE_ONE_IN;
}

/* Returns whether any pointer is at a rare offset. */
static bool count_pointers(struct sieve *sieve)
{
    for (uint32_t chunk = 0; chunk < sieve->graph->chunk_count; chunk++) {
        size_t words = words_in(sieve, chunk);
        if (words == 0)
            continue;
        if (sieve->population[words]++ == 0)
            sieve->pointers[words] = NEW_ARRAY(uint32_t, words);
        for (struct edge edge = edges_of(sieve->graph, chunk); next_edge(&edge);)
            sieve->pointers[words][edge.offset / sizeof(uint64_t)]++;
    }
    for (size_t words = 0; words < SIZE_COUNT; words++) {
        for (size_t word = 0; sieve->pointers[words] && word < words; word++) {
            if (sieve->pointers[words][word] != 0 && is_rare(sieve, words, word))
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
    size_t words = words_in(sieve, node);
    struct edge edge = edges_of(sieve->graph, node);
    for (const uint8_t *start = edge.next; next_edge(&edge); start = edge.next) {
        if (edge.is_doubtful)
            continue;
        if (words != 0 && is_rare(sieve, words, edge.offset / sizeof(uint64_t)))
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
                           .population = NEW_ARRAY(uint32_t, SIZE_COUNT),
                           .pointers = NEW_ARRAY(uint32_t *, SIZE_COUNT),
                           .is_reached = NEW_BITMAP(graph->node_count),
                           .queue = NEW_ARRAY(uint32_t, graph->node_count) };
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
    for (size_t words = 0; words < SIZE_COUNT; words++)
        free_array(sieve.pointers[words]);
    free_array(sieve.pointers);
    free_array(sieve.population);
    free_array(sieve.suspects);
    free_array(sieve.queue);
    free_array(sieve.is_reached);
}
