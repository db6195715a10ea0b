/* The loop that reads every word of the heap while the process waits. */
#include "profile/command/scan/process/pointers.h"

#include "profile/command/scan/graph/graph.h"

#define EVERY_BYTE UINT64_C(0x0101010101010101)
/* Programs and processors keep tags in the bits above. */
#define ADDRESS_MASK (((uint64_t)1 << ADDRESS_BITS) - 1)

#define WORD sizeof(uint64_t)

enum { SMALLEST_STACK = 2 * KIB };

/* Some words of one node. */
struct stretch {
    const uint8_t *bytes;
    size_t size;
    size_t room;     /* from `bytes` to the end of the chunk or range */
    uint64_t offset; /* of `bytes` in the node */
};

void begin_search(struct pointer_search *search)
{
    const struct chunks *chunks = search->chunks;
    uint64_t lowest = chunks->lowest, highest = lowest + chunks->span;
    search->top_byte = highest_bit(highest | 1) / 8;
    uint64_t top = highest >> search->top_byte * 8,
             differing = top ^ lowest >> search->top_byte * 8;
    search->top_pattern = top * EVERY_BYTE;
    uint64_t common_bits = differing ? UINT64_C(0xfe) << highest_bit(differing) & 0xff : 0xff;
    search->top_mask = common_bits * EVERY_BYTE;
    for (size_t i = 0; i < search->unused_stack_count; i++) {
        lowest = LESSER(lowest, search->unused_stacks[i].range.start);
        highest = GREATER(highest, search->unused_stacks[i].top);
    }
    if (search->freed->count != 0) {
        lowest = LESSER(lowest, search->freed->lowest);
        highest = GREATER(highest, search->freed->highest + 1);
    }
    search->lowest = lowest;
    search->span = highest - lowest;
    search->last_chunk = NO_NODE;
}

uint32_t end_searched_node(struct pointer_search *search)
{
    search->last_chunk = NO_NODE;
    search->vector_end = 0;
    return end_node(search->graph);
}

FAST_PATH void note_pointer(struct pointer_search *search, uint64_t offset, uint32_t chunk,
                            bool is_doubtful)
{
    if (chunk == search->last_chunk || chunk == search->graph->node_count)
        return;
    add_edge(search->graph, offset, chunk, is_doubtful);
    if (!is_doubtful && !search->keeps_repeats)
        search->last_chunk = chunk;
}

/* A pointer to the end of a chunk keeps it, unless it is also one to the start of the next. In
 * another chunk it is doubtful, being more often a stale pointer to the next, which was freed. */
static void note_end(struct pointer_search *search, uint64_t offset, uint64_t address)
{
    uint32_t node = search->graph->node_count;
    if (search->freed->count != 0)
        note_if_dangling(search->freed, address, (struct sighting){ node, offset },
                         node < search->chunks->count);
    uint32_t chunk = search->has_spare_bytes ? NO_NODE : chunk_at(search->chunks, address - 1);
    if (chunk == NO_NODE || chunk == search->graph->node_count)
        return;
    if (search->counts_ends || slab_near(search->chunks, address - 1)->reciprocal == 0)
        add_edge(search->graph, offset, chunk, search->graph->node_count < search->chunks->count);
}

/* makecontext and sigaltstack are given a stack_t: a start, flags and a size. If that is a local
 * array and the thread is on it, the frames that switched to it lie below the stack pointer. */
static void note_inner_stack(struct pointer_search *search, uint64_t start, uint64_t size)
{
    size_t low = 0;
    for (size_t high = search->unused_stack_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (search->unused_stacks[middle].range.start < start)
            low = middle + 1;
        else
            high = middle;
    }
    struct unused_stack *stack = low != 0 ? &search->unused_stacks[low - 1] : NULL;
    if (stack && start <= stack->stack_pointer && stack->stack_pointer < start + size &&
        start + size <= stack->top)
        stack->is_in_use = true;
}

/* std::vector keeps three pointers, of which the last is to the end of its chunk, and the middle
 * one too if it is full. Those are the next chunk's start, which the vector does not hold. */
FAST_PATH bool ends_vector(struct pointer_search *search, const struct stretch *stretch, size_t at,
                           uint64_t chunk_start, uint64_t chunk_size)
{
    const uint8_t *bytes = stretch->bytes + at;
    uint64_t offset = stretch->offset + at, address = word_at(bytes);
    if (address == search->vector_end && offset <= search->vector_last_offset)
        return true;
    if (word_at(bytes + 2 * WORD) == address + chunk_size && address == chunk_start &&
        word_at(bytes + WORD) - address <= chunk_size) {
        search->vector_end = address + chunk_size;
        search->vector_last_offset = offset + 2 * WORD;
    }
    return false;
}

FAST_PATH void follow(struct pointer_search *search, const struct stretch *stretch, size_t at,
                      uint64_t address)
{
    const struct indexed_slab *slab = slab_near(search->chunks, address);
    if (address >= slab->start && address < slab->end) {
        size_t index = index_in(slab, address);
        uint32_t chunk = chunk_at_index(search->chunks, slab, index);
        if (LIKELY(chunk != NO_NODE)) {
            uint64_t start = slab->start + index * slab->chunk_size;
            bool is_doubtful = ends_vector(search, stretch, at, start, slab->chunk_size);
            if (address == start && slab->chunk_size <= LARGEST_HEADER)
                add_edge(search->graph, stretch->offset + at, chunk, is_doubtful);
            else
                note_pointer(search, stretch->offset + at, chunk, is_doubtful);
            return;
        }
    }
    note_end(search, stretch->offset + at, address);
    uint64_t size = at + 3 * WORD <= stretch->room ? word_at(stretch->bytes + at + 2 * WORD) : 0;
    if (size >= SMALLEST_STACK && size <= UINT32_MAX)
        note_inner_stack(search, address, size);
}

/* A number near 32,700 after a small one reads as a multiple of 4 GiB, if read from half a word
 * before. Tables are full of such pairs, so only a chunk that starts there is held by one. */
static uint32_t chunk_of_packed_pointer(const struct chunks *chunks, uint64_t address)
{
    uint32_t chunk = chunk_at(chunks, address);
    if (chunk != NO_NODE && (uint32_t)address == 0 && address_of_chunk(chunks, chunk) != address)
        return NO_NODE;
    return chunk;
}

static SLOW_PATH void follow_unaligned(struct pointer_search *search, const struct stretch *stretch,
                                       size_t word, uint64_t candidates)
{
    for (; candidates; candidates &= candidates - 1) {
        size_t at = word + 1 + lowest_bit(candidates) / 8;
        uint32_t chunk = at + WORD <= stretch->room
                             ? chunk_of_packed_pointer(search->chunks, word_at(stretch->bytes + at))
                             : NO_NODE;
        if (chunk != NO_NODE)
            note_pointer(search, stretch->offset + at, chunk, false);
    }
}

FAST_PATH void search_stretch(struct pointer_search *search, const struct stretch *stretch)
{
    const uint64_t lowest = search->lowest, span = search->span;
    const uint64_t pattern = search->top_pattern, mask = search->top_mask;
    const uint8_t *bytes = stretch->bytes, *tops = bytes + search->top_byte + 1;
    for (size_t at = 0, size = stretch->size; at < size; at += WORD) {
        uint64_t address = word_at(bytes + at) & ADDRESS_MASK;
        if (address - lowest < span)
            follow(search, stretch, at, address);
        /* A packed pointer may start at the word's other seven bytes. It shows as the heap's top
         * byte followed by a zero, which makes a byte of `unlike` zero. */
        uint64_t unlike = ((word_at(tops + at) ^ pattern) & mask) | word_at(tops + at + 1);
        uint64_t candidates = (unlike - EVERY_BYTE) & ~unlike & EVERY_BYTE * 0x80 >> 8;
        if (UNLIKELY(candidates))
            follow_unaligned(search, stretch, at, candidates);
    }
}

FAST_PATH void note_first_word(struct pointer_search *search, uint64_t word)
{
    struct first_words *words = search->first_words;
    if (word % WORD != 0 || word < SMALLEST_PAGE || word > ADDRESS_MASK ||
        slab_near(search->chunks, word)->start <= word)
        return;
    uint16_t number = number_first_word(words, search->modules, word);
    if (number != 0)
        words->number_of_chunk[search->graph->node_count] = number;
}

/* A loop this short has many misses under way at once, which the search itself would take in turn.
 */
static void prefetch_targets(const struct chunks *chunks, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += WORD) {
        uint64_t address = word_at(bytes + at);
        if (address - chunks->lowest >= chunks->span)
            continue;
        const struct indexed_slab *slab = slab_near(chunks, address);
        size_t index = index_in(slab, address);
        if (address >= slab->start && index >= slab->first_free)
            __builtin_prefetch(&chunks->words[slab->first_word + index / WORD_BITS]);
    }
}

/* Reads ahead as far as `limit`, for the calls that follow. */
FAST_PATH void search_up_to(struct pointer_search *search, struct address_range range,
                            uint64_t base, uint64_t limit, enum page_choice choice)
{
    struct page_reader *reader = search->reader;
    for (uint64_t at = range.start; at < range.end; at = reader->end) {
        if (at < reader->start || at >= reader->end) {
            read_run(reader, at, limit, choice);
            prefetch_targets(search->chunks, reader->bytes, reader->bytes ? reader->end - at : 0);
        }
        if (!reader->bytes)
            continue;
        struct stretch stretch = { reader->bytes + (at - reader->start),
                                   LESSER(range.end, reader->end) - at, range.end - at, at - base };
        if (at == base && search->graph->node_count < search->chunks->count)
            note_first_word(search, word_at(stretch.bytes));
        search_stretch(search, &stretch);
    }
}

void search_slab(struct pointer_search *search, const struct indexed_slab *slab)
{
    const struct live_word *live = &search->chunks->words[slab->first_word];
    for (size_t word = 0, words = words_of_slab(slab); word < words; word++) {
        for (uint64_t bits = live[word].bits; bits; bits &= bits - 1) {
            uint64_t start = slab->start + (word * WORD_BITS + lowest_bit(bits)) * slab->chunk_size;
            search_up_to(search, (struct address_range){ start, start + slab->chunk_size }, start,
                         slab->end, PRIVATE_PAGES);
            end_searched_node(search);
        }
    }
}

void search_range(struct pointer_search *search, struct address_range range, uint64_t base,
                  enum page_choice choice)
{
    search->reader->end = 0;
    search_up_to(search, range, base, range.end, choice);
}

void search_value(struct pointer_search *search, uint64_t value)
{
    uint32_t chunk = chunk_at(search->chunks, value & ADDRESS_MASK);
    if (chunk != NO_NODE)
        note_pointer(search, 0, chunk, false);
    else
        note_end(search, 0, value & ADDRESS_MASK);
}
