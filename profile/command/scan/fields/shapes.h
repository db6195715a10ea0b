/* Where types have their pointers, as gdb tells it. */
#pragma once

#include "profile/command/scan/analysis.h"

/* A member of one of the user's types. Those of the standard library's types do not count: the
 * pointers inside a std::map belong to the member that is the map. */
struct field {
    struct label label; /* called "Server::stats_.history" */
    const char *owner;  /* "Server" */
    const char *member; /* "stats_.history"; NULL if the label lists several fields */
    const char *type;   /* or NULL */
    uint32_t number;    /* in the catalog's fields, from 1 */
    bool is_joined;     /* it stands for two or more that hold the same chunks */
};

enum slot_flag {
    TO_ARRAY = 1,  /* of the target's shape */
    TO_NODE = 2,   /* a container's own link, which may also lead back to the container */
    IS_RAW = 4,    /* a plain pointer, which need not own what it points to */
    IS_WEAK = 8,   /* one that is known not to */
    IS_OPAQUE = 16 /* bytes that may or may not be a pointer */
};

/* One pointer, or `count` of them that are `stride` bytes apart. */
struct slot {
    uint64_t offset, count, stride;
    const struct shape *target; /* or NULL */
    const struct field *field;  /* or NULL */
    unsigned flags;
};

/* A type with its bases and its nested structs laid flat. */
struct shape {
    const char *name;            /* NULL if gdb did not get to it */
    uint64_t size, largest_size; /* they differ if it ends with an array of unknown length */
    struct list slots;
    uint16_t number; /* in the catalog's shapes, from 1 */
    bool is_node;    /* of a container */
    bool links_to_itself;
};

/* What a variable is, or what a site allocates. */
struct finding {
    const struct shape *shape; /* NULL if nothing was found */
    const char *variable;      /* that was seen to have it or to point to it; or NULL */
    bool is_array, is_guess, is_on_stack;
};

/* Starts zeroed, but for the first. */
struct shape_catalog {
    struct analysis *analysis;
    struct list shapes, fields;
    struct text_set fields_by_name;
    struct list locals; /* findings, for the variables of main and of the sites' functions */
};

/* `line` is as gdb_session.c describes. */
struct question {
    const char *line;
    struct finding *finding;
};

enum gdb_outcome {
    GDB_ANSWERED,
    GDB_LACKS_DEBUG_INFORMATION,
    GDB_LACKS_TYPES,
    GDB_IS_MISSING,
    GDB_FAILED
};

/* Fills in the findings of a list of questions, and adds all the shapes that those lead to. */
enum gdb_outcome ask_gdb(struct shape_catalog *catalog, const struct loaded_module *module,
                         const struct list *questions);

const struct field *find_field(struct shape_catalog *catalog, const char *owner, const char *member,
                               const char *type);
/* "queue.head" and "queue.tail" give "queue". Others are listed. */
const struct field *join_fields(struct shape_catalog *catalog, const struct field *first,
                                const struct field *second);

/* NULL if the shape has no pointer there. */
static inline const struct slot *slot_at(const struct shape *shape, uint64_t offset)
{
    for (size_t i = 0; i < shape->slots.count; i++) {
        const struct slot *slot = shape->slots.items[i];
        uint64_t distance = offset - slot->offset;
        if (distance == 0 ||
            (slot->count > 1 && offset > slot->offset && distance % slot->stride == 0 &&
             distance / slot->stride < slot->count))
            return slot;
    }
    return NULL;
}
