/* Expands each macro of the header, as C and as C++. */
#include <profalloc.h>

struct node {
    struct node *next;
};

struct node *make_node(void);

struct node *make_node(void)
{
    PROFALLOC_SCOPED_TAG("outer");
    PROFALLOC_SCOPED_TAG("inner");
    struct node *node = PROFALLOC_NEW(struct node);
    node->next = PROFALLOC_NEW_ARRAY(struct node, 2);
    return node;
}
