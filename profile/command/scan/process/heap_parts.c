/* Each part is a run of slabs with a graph of its own. The caller's search does the last. */
#include "profile/command/scan/process/pointers.h"

#include "profile/command/scan/resources.h"

enum { HELPERS = 3 };

/* Its helper alone writes it, until that is done. */
struct heap_part {
    _Alignas(CACHE_LINE) struct pointer_search search;
    const struct indexed_slab *first, *end;
    struct graph graph;
    struct first_words words;
};

static void search_slabs(struct pointer_search *search, const struct indexed_slab *first,
                         const struct indexed_slab *end)
{
    search->counts_ends = true;
    search->reader->end = 0;
    for (; first != end; first++)
        search_slab(search, first);
}

static void *search_part(void *context)
{
    struct heap_part *part = context;
    search_slabs(&part->search, part->first, part->end);
    return NULL;
}

/* The slab after those that have one thread's share of the live bytes. */
static const struct indexed_slab *end_of_share(const struct chunks *chunks,
                                               const struct indexed_slab *slab)
{
    for (uint64_t bytes = 0; bytes < chunks->bytes / (HELPERS + 1) && slab->start != UINT64_MAX;
         slab++)
        bytes += (slab[1].first_chunk - slab->first_chunk) * slab->chunk_size;
    return slab;
}

struct heap_part *search_heap(struct pointer_search *search)
{
    const struct chunks *chunks = search->chunks;
    const struct indexed_slab *next = chunks->slabs;
    struct heap_part *parts = NEW_ARRAY(struct heap_part, HELPERS);
    struct helper helpers[HELPERS];
    uint16_t *number_of_chunk = NEW_ARRAY(uint16_t, chunks->count);
    for (struct heap_part *part = parts; part != parts + HELPERS; next = part++->end) {
        *part = (struct heap_part){ .search = *search,
                                    .first = next,
                                    .end = end_of_share(chunks, next),
                                    .graph = graph_from(next->first_chunk),
                                    .words = new_first_words(number_of_chunk) };
        part->search.reader = open_page_reader(search->reader->target);
        part->search.graph = &part->graph;
        part->search.first_words = &part->words;
        helpers[part - parts] = start_helper(search_part, part);
    }
    *search->graph = graph_from(next->first_chunk);
    *search->first_words = new_first_words(number_of_chunk);
    search_slabs(search, next, &chunks->slabs[chunks->slab_count]);
    for (struct heap_part *part = parts; part != parts + HELPERS; part++) {
        await_helper(&helpers[part - parts]);
        search->reader->unread_bytes += part->search.reader->unread_bytes;
        close_page_reader(part->search.reader);
    }
    return parts;
}

/* Has the part's chunks use the numbers of `words`. */
static void renumber_first_words(struct heap_part *part, uint32_t first, struct first_words *words)
{
    uint16_t *numbers = words->number_of_chunk;
    for (uint32_t chunk = first; chunk < part->graph.node_count; chunk++) {
        if (numbers[chunk] != 0)
            numbers[chunk] = number_first_word(words, part->search.modules,
                                               part->words.by_number[numbers[chunk]]);
    }
    free_first_words(&part->words);
}

void join_heap_parts(struct heap_part *parts, struct graph *graph, struct first_words *words)
{
    struct graph last = *graph;
    *graph = parts[0].graph;
    renumber_first_words(&parts[0], 0, words);
    for (struct heap_part *part = parts + 1; part != parts + HELPERS; part++) {
        renumber_first_words(part, graph->node_count, words);
        append_graph(graph, &part->graph);
    }
    append_graph(graph, &last);
    graph->chunk_count = parts[0].search.chunks->count;
    free_array(parts);
}
