/* The steps from a survey to the scan's result. They run once the process has resumed. */
#pragma once

#include "profile/command/scan/graph/reach.h"
#include "profile/command/scan/survey.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/support/collections.h"

/* What a root or a chunk is called. There is one of each, so they compare by address. */
struct label {
    const char *kind; /* as in struct holder */
    const char *name;
};

/* A root that is a variable with a symbol. */
struct root_variable {
    uint32_t node;
    const struct loaded_module *module;
    uint64_t address; /* in the module's file; 0 for a thread-local */
    const char *name;
};

struct analysis {
    struct survey *survey;
    const struct profalloc_snapshot *snapshot;
    struct arena *arena; /* the snapshot's, for the result */
    struct profalloc_scan *result;
    bool wants_fields; /* false if no report follows */
    struct walk walk;
    struct arena scratch;
    struct text_set label_texts;
    /* By node, from the first after the chunks; NULL if it is no root. Nodes with the same label
     * count as one root, as do a thread-local's copies. */
    const struct label **roots;
    struct list variables;
    /* count_leaks makes these two. */
    uint32_t *cycle_leaders; /* as find_direct_leaks gives them */
    uint64_t *is_ignored;
};

/* Always a new one. Its text is the result's. */
__attribute__((format(printf, 3, 4))) const struct label *
new_label(struct analysis *analysis, const char *kind, const char *format, ...);
/* The same one for the same kind and name. */
const struct label *common_label(struct analysis *analysis, const char *kind, const char *name);

/* Before the walk: a pointer that samples show to be the end of a std::vector holds nothing. */
void drop_vector_ends(struct analysis *analysis);

/* Makes roots of the areas, and one for each variable in them; and walks the graph from those. */
void walk_from_roots(struct analysis *analysis);

/* Returns a bit for each leaked chunk that does not count, which the caller frees. */
uint64_t *set_ignored_leaks_aside(struct analysis *analysis);

/* The first also fills in the snapshot's usages. The second frees the walk. */
void count_leaks(struct analysis *analysis);
void find_holders(struct analysis *analysis);

/* After the leaks are counted. */
void note_unseen(struct analysis *analysis);

/* Zeroed. The command gives up if there is no memory. */
#define NEW(arena, type, count) ((type *)allocated(ARENA_NEW(arena, type, count)))
void *allocated(void *allocation);
void append(struct arena *arena, struct list *list, const void *item);
/* The item for a key, which is made zeroed if the key is new. */
void *item_for(struct arena *arena, struct map *map, uint64_t key, size_t size);
