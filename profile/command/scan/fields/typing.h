/* Gives chunks their types, and tells through which field each is held. */
#pragma once

#include "profile/command/scan/fields/shapes.h"

/* What is known of a chunk. A container's own pointers and the links of a list pass the field on,
 * so all the nodes of `Server::sessions_` have that field, and the Server as their owner. */
struct typed_chunk {
    uint32_t owner; /* the node that has the field */
    uint32_t field; /* a number in the catalog, or 0 */
    uint16_t shape; /* the same */
    bool is_array : 1, is_from_site : 1;
    bool is_guess : 1, is_field_a_guess : 1;
    bool is_visited : 1, is_waiting : 1;
    uint8_t changes;
};

/* A variable, or the one object that was found on a stack. */
struct typed_root {
    struct finding finding;
    uint64_t offset; /* of the object in the root */
};

/* Starts zeroed, but for the catalog's analysis and what comes from the walk. */
struct typing {
    struct shape_catalog catalog;
    /* These four are only for find_types. */
    const uint32_t *nodes, *dominators, *weights; /* by place */
    unsigned weight_shift;      /* a weight times two to this is the bytes that a place dominates */
    struct typed_chunk *chunks; /* NULL if no type is known */
    struct map roots;           /* struct typed_root, by node */
    struct map variables;       /* the text, by a chunk that a root points to */
    /* Findings. */
    struct map by_part;
    struct finding *by_first_word;
};

/* Has gdb find the types of the variables, the classes and the sites. `classes` has the names of
 * the first words. Sets the result's advice if gdb cannot. */
void ask_for_types(struct typing *typing, const char *const *classes);

/* From those, along the pointers. */
void find_types(struct typing *typing);

/* Guesses, by where a chunk has pointers. */
struct guesser *start_guessing(struct typing *typing);
bool fits_size(const struct typing *typing, const struct shape *shape, uint32_t chunk);
bool explains_pointers(const struct typing *typing, const struct shape *shape, uint32_t chunk);
bool looks_like_array(const struct typing *typing, const struct shape *shape, uint32_t chunk);
/* By the samples of its size, or by the variables that could point to it. NULL if none fits best.
 */
const struct finding *guess_by_samples(const struct guesser *guesser, uint32_t chunk);
const struct finding *guess_by_variables(const struct typing *typing, uint32_t chunk);
/* Looks for a local variable that is itself a struct. Its finding has no shape if none is seen. */
struct typed_root guess_on_stack(const struct typing *typing, uint32_t root);

/* The slot of a pointer in a chunk or a root, or NULL. */
const struct slot *slot_in_node(const struct typing *typing, uint32_t node, uint64_t offset);
bool is_node_a_guess(const struct typing *typing, uint32_t node);

static inline const struct shape *shape_of_chunk(const struct typing *typing, uint32_t chunk)
{
    uint16_t number = typing->chunks ? typing->chunks[chunk].shape : 0;
    return number != 0 ? typing->catalog.shapes.items[number - 1] : NULL;
}

static inline const struct field *field_of_chunk(const struct typing *typing, uint32_t chunk)
{
    uint32_t number = typing->chunks ? typing->chunks[chunk].field : 0;
    return number != 0 ? typing->catalog.fields.items[number - 1] : NULL;
}

/* NULL unless gdb has described a shape for the sample's site. */
const struct finding *finding_of_sample(const struct typing *typing, const struct sample *sample);
