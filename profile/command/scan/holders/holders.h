/* The steps from the dominators to the holders. A tree of millions of chunks becomes one of groups:
 * the alike chunks that one group keeps alive are a group below it. */
#pragma once

#include "profile/command/scan/fields/typing.h"
#include "profile/command/scan/graph/reach.h"

/* Some roots. The sets form a tree, in which each has one root more than its parent. */
struct root_set {
    const struct root_set *parent;
    const struct label *root; /* NULL stands for any number of others */
    uint32_t number, size;
};

/* The roots that reach a chunk: the one whose walk met it first, and the rest. */
struct sharers {
    const struct label *first;
    const struct root_set *later;
};

struct group {
    struct group *parent; /* NULL for group 0, the process */
    uint32_t number, depth;
    const struct label *label; /* NULL if its chunks have only their size in common */
    uint64_t size;
    struct sharers sharers; /* at the top */
    uint32_t example;       /* one of its chunks, or NO_NODE */
    uint64_t example_size;
    const struct field *field;     /* if its label is that field's */
    bool is_field_known;           /* for some chunk, and not only guessed */
    struct chunk_count own, total; /* without and with the groups below */
    /* The label that most of its own samples have. */
    const struct label *favourite;
    double lead, favourite_weight, weight;
    uint64_t samples;
    /* If it is listed. */
    struct list children;
    struct holder *holder;
};

struct holder_search {
    struct analysis *analysis;
    const struct graph *graph;
    const struct chunks *chunks;
    struct dominators dominators;
    struct ways *ways;
    uint32_t *label_numbers; /* by chunk, into `labels`; 0 if it has none */
    struct list labels;
    const char **classes; /* by the number of a first word; NULL if it is no vtable's */
    struct typing typing;
    struct list groups; /* each after its parent */
    uint32_t *group_of; /* by chunk, if it is reached */
};

/* Labels the chunks that have a vtable or a sample. */
void label_chunks(struct holder_search *search);

static inline const struct label *label_of_chunk(const struct holder_search *search, uint32_t chunk)
{
    return search->labels.items[search->label_numbers[chunk]];
}

/* By chunk, the number in `sets` of the roots that reach it, but for the one whose walk met it
 * first. `nodes` has the node at each place of the walk. */
uint32_t *find_later_roots(struct holder_search *search, const uint32_t *nodes, struct list *sets);
/* Such as "a, b and others", with `leader` first; or just that, if it shares with none. */
const struct label *label_roots(struct analysis *analysis, struct sharers sharers,
                                const struct label *leader);

/* Frees the walk and the dominators. Begins the ways once there is memory for them. */
void form_groups(struct holder_search *search);

/* NULL for a leak. */
static inline struct group *group_of_chunk(const struct holder_search *search, uint32_t chunk)
{
    return search->graph->ranks[chunk] != UNREACHED ? search->groups.items[search->group_of[chunk]]
                                                    : NULL;
}

/* Gives each listed group's holder its largest sites. */
void split_by_site(struct holder_search *search);

/* Gives each listed group's holder a chain of pointers. */
void find_chains(struct holder_search *search);

/* Lists the cycles among the leaks. It uses up the analysis's `is_ignored`. */
void find_cycles(struct holder_search *search);

/* A chain of pointers as text. Starts zeroed. */
struct path {
    char *text;
    const char
        *joint; /* "->" or "." while the text ends with a variable that a member may follow */
    const struct field *last_field;
    bool has_field, is_guess;
};

void extend_path(struct path *path, const char *separator, const char *text);
/* Adds a pointer: by its field, or else by its offset. A container's own pointers add nothing, nor
 * does a field that comes again. */
void add_to_path(struct path *path, const struct holder_search *search, uint32_t node,
                 uint64_t offset);
/* The chunk's type, or else its size and site. The caller frees it. */
char *name_in_path(const struct holder_search *search, uint32_t chunk);
/* Without the offset and the field. The label is for a chunk that has none, and may be NULL. */
struct chain_step step_to_chunk(const struct holder_search *search, uint32_t chunk,
                                const struct label *of_its_kind);
