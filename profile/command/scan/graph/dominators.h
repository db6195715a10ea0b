/* A node's dominator is the nearest one without which it would be unreachable. */
#pragma once

#include "profile/command/scan/graph/reach.h"

/* Both by place, and both places. */
struct dominators {
    uint32_t *dominator; /* 0 for the roots, and for the chunks that several roots share */
    /* A structure is the chunks with one dominator that point to each other, as the nodes of a
     * doubly linked list do. Its first place stands for it. */
    uint32_t *structure;
};

/* Uses up the walk's `parent` and `first_source`. */
struct dominators find_dominators(struct walk *walk);
