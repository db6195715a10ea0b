/* A C++ symbol as a tree, and the parser that builds it by the grammar of the Itanium C++ ABI.
 * A symbol refers back to its own earlier parts, so nodes are shared. */
#pragma once

#include "profile/support/parse.h"

/* Beside each kind are the children that it has. */
enum node_kind {
    NODE_WORD,     /* none: an identifier, or another text that never needs brackets */
    NODE_STANDARD, /* the same for a class such as std::string; the name of its constructor */
    /* Up to three, and `text` says how to write them: @ stands for the next child, ` for the next
     * in brackets unless it is a name, ^ for the third, which is an operator's sign, and $ for
     * `number`. */
    NODE_FORM,
    NODE_TAGGED,         /* a name and its ABI tag, as a form */
    NODE_SCOPED,         /* a scope and a name in it, or a function's parameter, as a form */
    NODE_LAMBDA,         /* its parameters, as a form */
    NODE_CONVERSION,     /* the type that the operator converts to */
    NODE_TEMPLATE,       /* a name and its arguments */
    NODE_LIST,           /* an item, and the rest or NULL. An empty list is NULL */
    NODE_PACK,           /* the list that one argument stands for */
    NODE_EXPANSION,      /* a pattern, to be written for each item of the pack in it */
    NODE_PARAMETER,      /* none: the template's argument at `number` */
    NODE_FUNCTION,       /* a name, its function type, and its template's arguments if it has any */
    NODE_FUNCTION_TYPE,  /* the result, parameters and exceptions; `number` has qualifiers */
    NODE_QUALIFIED,      /* a type; `number` has qualifiers */
    NODE_POINTER,        /* a type; `number` is 0, or the qualifier of a kind of reference */
    NODE_MEMBER_POINTER, /* the member's type, and the class */
    NODE_ARRAY,          /* the element, and the length or NULL */
};

enum qualifier { CONST = 1, VOLATILE = 2, RESTRICT = 4, LVALUE = 8, RVALUE = 16 };

struct node {
    enum node_kind kind;
    unsigned number; /* for a word, its length */
    const char *text;
    const struct node *children[3];
};

/* A symbol takes less than a node for each of its bytes, as a rule. */
enum { MOST_NODES = 12 * 1024, MOST_SUBSTITUTIONS = 2048, DEEPEST_PARSE = 500 };

/* After a failure the input is empty, and what is read is a node that is safe to look at. */
struct cxx_parser {
    const char *at;
    bool has_failed;
    bool is_in_conversion; /* so template arguments after a parameter are the operator's */
    bool reads_old_scopes; /* see read_unresolved_name */
    unsigned depth, node_count, substitution_count;
    struct node *nodes;
    const struct node **substitutions;
};

/* What a function's name says of its type. */
struct name_facts {
    unsigned qualifiers;
    const struct node *arguments; /* of its template */
    bool is_template;
    bool lacks_result; /* a constructor, a destructor or a conversion */
};

/* ---- cxx_symbol.c ---- */

const struct node *pfa_cxx_fail(struct cxx_parser *parser);
/* Moves past the text if it comes next. */
bool pfa_cxx_takes(struct cxx_parser *parser, const char *text);
/* Digits and an underscore, as a count from 0: "_" is 0 and "0_" is 1. */
unsigned pfa_cxx_take_index(struct cxx_parser *parser);
/* In a list such as "nw=new;dl=delete;", finds the code that comes next and moves past it. Returns
 * its meaning as a word, or NULL. */
struct node *pfa_cxx_take_code(struct cxx_parser *parser, const char *codes);

struct node *pfa_cxx_node(struct cxx_parser *parser, enum node_kind kind, const struct node *first,
                          const struct node *second);
struct node *pfa_cxx_form(struct cxx_parser *parser, const char *form, const struct node *first,
                          const struct node *second);
struct node *pfa_cxx_word(struct cxx_parser *parser, const char *text, size_t length);
/* Lets later parts of the symbol refer to the node, which it returns. */
const struct node *pfa_cxx_remember(struct cxx_parser *parser, const struct node *node);

typedef const struct node *read_function(struct cxx_parser *parser);
/* Every cycle of the grammar goes through this, which bounds the depth. */
const struct node *pfa_cxx_read(struct cxx_parser *parser, read_function *read);
/* Reads items until the symbol ends, or one of the characters in `ends` comes next. */
const struct node *pfa_cxx_read_until(struct cxx_parser *parser, read_function *read,
                                      const char *ends);
/* The same up to an E, which it takes. */
const struct node *pfa_cxx_read_list(struct cxx_parser *parser, read_function *read);

static inline bool is_next(const struct cxx_parser *parser, const char *characters)
{
    return *parser->at && strchr(characters, *parser->at);
}

#define DIGIT "0123456789"

/* ---- cxx_names.c ---- */

read_function pfa_cxx_encoding, pfa_cxx_name, pfa_cxx_identifier, pfa_cxx_substitution;
/* A name without a scope, such as an operator's. */
read_function pfa_cxx_simple_name;
const struct node *pfa_cxx_scoped(struct cxx_parser *parser, const struct node *scope,
                                  const struct node *name);

/* ---- cxx_types.c ---- */

read_function pfa_cxx_type, pfa_cxx_parameter, pfa_cxx_argument;
unsigned pfa_cxx_take_qualifiers(struct cxx_parser *parser);
/* A function's, up to one of `ends`. */
const struct node *pfa_cxx_parameter_types(struct cxx_parser *parser, const char *ends);
/* The name with the template arguments that come next, if any do. */
const struct node *pfa_cxx_with_arguments(struct cxx_parser *parser, const struct node *name);
/* Skip what a lambda or a template says of its own parameters, and a requires clause. */
void pfa_cxx_skip_declarations(struct cxx_parser *parser);
void pfa_cxx_skip_constraint(struct cxx_parser *parser);

/* ---- cxx_expressions.c ---- */

read_function pfa_cxx_expression;
/* The sign of the operator that comes next, or NULL. */
const struct node *pfa_cxx_take_operator(struct cxx_parser *parser);

/* ---- cxx_writer.c ---- */

/* False if the name does not fit, or the tree makes no sense. */
bool pfa_cxx_write(const struct node *tree, char *name, size_t capacity);
