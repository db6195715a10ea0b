/* Demangles a C++ symbol, and has the steps that all parts of the parser take. */
#include "profile/inspect/symbols/cxx/syntax_tree.h"
#include "profile/inspect/symbols/lookup.h"

const struct node *pfa_cxx_fail(struct cxx_parser *parser)
{
    parser->has_failed = true;
    parser->at = "";
    return pfa_cxx_word(parser, "", 0);
}

bool pfa_cxx_takes(struct cxx_parser *parser, const char *text)
{
    const char *at = parser->at;
    while (*text && *text == *at)
        text++, at++;
    if (!*text)
        parser->at = at;
    return !*text;
}

unsigned pfa_cxx_take_index(struct cxx_parser *parser)
{
    unsigned index = is_next(parser, DIGIT) ? (unsigned)scan_number(&parser->at, 10) + 1 : 0;
    if (!pfa_cxx_takes(parser, "_"))
        pfa_cxx_fail(parser);
    return index;
}

struct node *pfa_cxx_take_code(struct cxx_parser *parser, const char *codes)
{
    for (; *codes; codes = strchr(codes, ';') + 1) {
        size_t length = 0;
        while (codes[length] != '=' && codes[length] == parser->at[length])
            length++;
        if (codes[length] == '=') {
            parser->at += length;
            return pfa_cxx_word(parser, codes + length + 1, strcspn(codes + length + 1, ";"));
        }
    }
    return NULL;
}

struct node *pfa_cxx_node(struct cxx_parser *parser, enum node_kind kind, const struct node *first,
                          const struct node *second)
{
    struct node *node = &parser->nodes[parser->node_count];
    if (parser->node_count + 1 < MOST_NODES) {
        parser->node_count++;
    } else {
        /* The last node is given out again and again, and never to stand for a part. */
        parser->has_failed = true;
        parser->at = "";
    }
    *node = (struct node){ kind, .children = { first, second } };
    return node;
}

struct node *pfa_cxx_form(struct cxx_parser *parser, const char *form, const struct node *first,
                          const struct node *second)
{
    struct node *node = pfa_cxx_node(parser, NODE_FORM, first, second);
    node->text = form;
    return node;
}

struct node *pfa_cxx_word(struct cxx_parser *parser, const char *text, size_t length)
{
    struct node *node = pfa_cxx_node(parser, NODE_WORD, NULL, NULL);
    node->text = text;
    node->number = (unsigned)length;
    return node;
}

const struct node *pfa_cxx_remember(struct cxx_parser *parser, const struct node *node)
{
    if (parser->substitution_count == MOST_SUBSTITUTIONS)
        return pfa_cxx_fail(parser);
    return parser->substitutions[parser->substitution_count++] = node;
}

const struct node *pfa_cxx_read(struct cxx_parser *parser, read_function *read)
{
    if (!*parser->at || parser->depth == DEEPEST_PARSE)
        return pfa_cxx_fail(parser);
    parser->depth++;
    const struct node *node = read(parser);
    parser->depth--;
    return node;
}

const struct node *pfa_cxx_read_until(struct cxx_parser *parser, read_function *read,
                                      const char *ends)
{
    const struct node *list = NULL, **rest = &list;
    while (*parser->at && !is_next(parser, ends)) {
        struct node *link = pfa_cxx_node(parser, NODE_LIST, pfa_cxx_read(parser, read), NULL);
        *rest = link;
        rest = &link->children[1];
    }
    return list;
}

const struct node *pfa_cxx_read_list(struct cxx_parser *parser, read_function *read)
{
    const struct node *list = pfa_cxx_read_until(parser, read, "E");
    return pfa_cxx_takes(parser, "E") ? list : pfa_cxx_fail(parser);
}

/* A compiler's suffix, such as the .resume of a coroutine, is shown as it is. */
static const struct node *read_symbol(struct cxx_parser *parser)
{
    const struct node *tree = pfa_cxx_read(parser, pfa_cxx_encoding);
    if (*parser->at == '.')
        return pfa_cxx_form(parser, "@ [clone @]", tree,
                            pfa_cxx_word(parser, parser->at, strlen(parser->at)));
    return *parser->at ? pfa_cxx_fail(parser) : tree;
}

bool pfa_demangle_cxx(const char *symbol, char *name, size_t capacity)
{
    struct node nodes[MOST_NODES];
    const struct node *substitutions[MOST_SUBSTITUTIONS];
    for (int attempt = 0; attempt < 2 && starts_with(symbol, "_Z"); attempt++) {
        struct cxx_parser parser = { symbol + strlen("_Z"), .reads_old_scopes = attempt == 1,
                                     .nodes = nodes, .substitutions = substitutions };
        const struct node *tree = read_symbol(&parser);
        if (!parser.has_failed)
            return pfa_cxx_write(tree, name, capacity);
    }
    return false;
}
