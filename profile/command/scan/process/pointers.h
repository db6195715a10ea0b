/* Tells which words are pointers, and adds them to the graph's next node. */
#pragma once

#include "profile/command/scan/graph/graph.h"
#include "profile/command/scan/process/areas.h"
#include "profile/command/scan/process/dangling.h"

/* ---- first_words.c ----
 * Words at the starts of chunks that point into a module, as a C++ object's first word does. */

struct first_words {
    uint16_t *number_of_chunk; /* 0 for none */
    uint64_t *by_number;
    uint16_t *table; /* of numbers, by the word's hash */
    uint32_t count;
};

/* Several may share `number_of_chunk`, each for chunks of its own. It is the caller's to free. */
struct first_words new_first_words(uint16_t *number_of_chunk);
void free_first_words(struct first_words *words);

/* 0 if the word is in no module, or the numbers have run out. */
uint16_t number_first_word(struct first_words *words, const struct list *modules, uint64_t word);

/* ---- pointers.c ---- */

/* The part of a thread's own stack that is below its stack pointer. */
struct unused_stack {
    struct address_range range;
    uint64_t stack_pointer, top;
    size_t area;
    /* After all: the thread is on a stack that lies in one of its frames. Any search sets it. */
    _Atomic bool is_in_use;
};

struct pointer_search {
    const struct chunks *chunks;
    const struct list *modules;
    struct page_reader *reader;
    struct graph *graph;
    struct first_words *first_words;
    struct freed_blocks *freed;
    struct unused_stack *unused_stacks; /* by address */
    size_t unused_stack_count;
    /* Whether a pointer just past a small chunk counts. On a stack it is as likely to be what
     * malloc left there of its next chunk. */
    bool counts_ends;
    bool has_spare_bytes; /* no request ends with its chunk, so that no such pointer counts */
    bool keeps_repeats;   /* of a pointer, since the node will be cut into variables */

    /* The rest is the search's own. */
    uint64_t lowest, span;
    unsigned top_byte;
    uint64_t top_pattern, top_mask;
    uint32_t last_chunk;
    uint64_t vector_end, vector_last_offset;
};

/* Once the first part is filled in. */
void begin_search(struct pointer_search *search);

/* Makes a node of each of its chunks. Their numbers must be the graph's next. */
void search_slab(struct pointer_search *search, const struct indexed_slab *slab);

/* A pointer's offset is counted from `base`. */
void search_range(struct pointer_search *search, struct address_range range, uint64_t base,
                  enum page_choice choice);
void search_value(struct pointer_search *search, uint64_t value);
uint32_t end_searched_node(struct pointer_search *search);

/* ---- heap_parts.c ----
 * Searches the heap in several threads, which shortens the time for which the process waits. */

struct heap_part;

/* Makes a node of each chunk, and leaves `search` ready to add the nodes after them. Its graph and
 * first words must be empty, and are incomplete until the parts are joined. Its reader counts all
 * that could not be read. */
struct heap_part *search_heap(struct pointer_search *search);

/* Frees the parts. The process need not stand still for this. */
void join_heap_parts(struct heap_part *parts, struct graph *graph, struct first_words *words);

/* ---- shared_files.c ----
 * A page of a shared mapping keeps its pointers when it leaves the page map, as it does in a forked
 * child and when it is written back. To read every page would fill the holes, at the cost of the
 * process, so the file is asked where its data is. */

/* Searches that data, and takes its size from the budget. Does nothing and returns false if the
 * file cannot be opened, or has more. */
bool search_shared_file(struct pointer_search *search, const struct area_part *part, uint64_t base,
                        uint64_t *budget);

/* ---- epoll.c ----
 * A server may give epoll the only pointer to a connection, and get it back with each event. */

/* Adds an area for each epoll set. It is slow with many sockets, but only a process that stands
 * still cannot make another meanwhile. Both ask a thread that runs, as the main one may not. */
void add_epoll_areas(struct areas *areas, int thread_id);
void search_epoll(struct pointer_search *search, int thread_id, int descriptor);
