/* Reads the names of C++'s functions, variables and classes. */
#include "profile/inspect/symbols/cxx/syntax_tree.h"

static const struct node *read_name(struct cxx_parser *parser, struct name_facts *facts);

const struct node *pfa_cxx_identifier(struct cxx_parser *parser)
{
    static const char anonymous[] = "(anonymous namespace)";
    uint64_t length = scan_number(&parser->at, 10);
    const char *text = parser->at;
    if (length == 0 || length > INT32_MAX || strnlen(text, length) < length)
        return pfa_cxx_fail(parser);
    parser->at += length;
    return starts_with(text, "_GLOBAL__N") ? pfa_cxx_word(parser, anonymous, strlen(anonymous))
                                           : pfa_cxx_word(parser, text, length);
}

const struct node *pfa_cxx_scoped(struct cxx_parser *parser, const struct node *scope,
                                  const struct node *name)
{
    if (!scope)
        return name;
    struct node *node = pfa_cxx_form(parser, "@::@", scope, name);
    node->kind = NODE_SCOPED;
    return node;
}

static const struct node *with_tags(struct cxx_parser *parser, const struct node *name)
{
    while (pfa_cxx_takes(parser, "B")) {
        struct node *tagged = pfa_cxx_form(parser, "@[abi:@]", name, pfa_cxx_identifier(parser));
        tagged->kind = NODE_TAGGED;
        name = tagged;
    }
    return name;
}

/* Before a constructor or a destructor, the short names of four classes are spelt out. */
static struct node *take_standard_class(struct cxx_parser *parser)
{
    static const char short_names[] = "a=std::allocator;b=std::basic_string;s=std::string;"
                                      "i=std::istream;o=std::ostream;d=std::iostream;";
    static const char long_names[] =
        "s=std::basic_string<char, std::char_traits<char>, std::allocator<char> >;"
        "i=std::basic_istream<char, std::char_traits<char> >;"
        "o=std::basic_ostream<char, std::char_traits<char> >;"
        "d=std::basic_iostream<char, std::char_traits<char> >;";
    bool is_long =
        is_next(parser, "siod") && starts_with_any(parser->at + 1, "C1|C2|C3|C5|D0|D1|D2|D5");
    struct node *class = pfa_cxx_take_code(parser, is_long ? long_names : short_names);
    if (class) {
        const char *name = class->text + strlen("std::");
        class->children[0] = pfa_cxx_word(parser, name, strcspn(name, "<;"));
        class->kind = NODE_STANDARD;
    }
    return class;
}

/* After the S. "_" is the first part that was remembered, and "0_" to "Z_" are the next 36. */
const struct node *pfa_cxx_substitution(struct cxx_parser *parser)
{
    static const char digits[] = DIGIT "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const struct node *class = take_standard_class(parser);
    if (class)
        return is_next(parser, "B") ? pfa_cxx_remember(parser, with_tags(parser, class)) : class;
    size_t index = 0, is_past_first = is_next(parser, digits);
    while (is_next(parser, digits))
        index = index * strlen(digits) + (size_t)(strchr(digits, *parser->at++) - digits);
    index += is_past_first;
    return pfa_cxx_takes(parser, "_") && index < parser->substitution_count
               ? parser->substitutions[index]
               : pfa_cxx_fail(parser);
}

/* It tells apart the local names that are spelt alike, and is not shown. */
static void skip_discriminator(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "__"))
        pfa_cxx_take_index(parser);
    else if (pfa_cxx_takes(parser, "_"))
        scan_number(&parser->at, 10);
}

static struct node *numbered(struct cxx_parser *parser, const char *form, const struct node *child)
{
    struct node *node = pfa_cxx_form(parser, form, child, NULL);
    node->number = pfa_cxx_take_index(parser) + 1;
    return node;
}

static const struct node *read_lambda(struct cxx_parser *parser)
{
    pfa_cxx_skip_declarations(parser);
    pfa_cxx_skip_constraint(parser);
    const struct node *parameters = pfa_cxx_parameter_types(parser, "EQ");
    pfa_cxx_skip_constraint(parser);
    if (!pfa_cxx_takes(parser, "E"))
        return pfa_cxx_fail(parser);
    struct node *lambda = numbered(parser, "{lambda(@)#$}", parameters);
    lambda->kind = NODE_LAMBDA;
    return lambda;
}

static const struct node *read_operator(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "cv")) {
        bool was_in_conversion = parser->is_in_conversion;
        parser->is_in_conversion = true;
        const struct node *type = pfa_cxx_read(parser, pfa_cxx_type);
        parser->is_in_conversion = was_in_conversion;
        return pfa_cxx_node(parser, NODE_CONVERSION, type, NULL);
    }
    if (pfa_cxx_takes(parser, "li"))
        return pfa_cxx_form(parser, "operator\"\" @", pfa_cxx_identifier(parser), NULL);
    const struct node *sign = pfa_cxx_take_operator(parser);
    return sign ? pfa_cxx_form(parser, "operator@", sign, NULL) : pfa_cxx_fail(parser);
}

/* The modules that a name belongs to are not shown. */
static void skip_modules(struct cxx_parser *parser)
{
    while (pfa_cxx_takes(parser, "WP") || pfa_cxx_takes(parser, "W")) {
        pfa_cxx_identifier(parser);
        pfa_cxx_remember(parser, NULL);
    }
}

const struct node *pfa_cxx_simple_name(struct cxx_parser *parser)
{
    skip_modules(parser);
    pfa_cxx_takes(parser, "F"); /* a friend with a constraint */
    pfa_cxx_takes(parser, "L"); /* local to its file */
    const struct node *name;
    if (is_next(parser, DIGIT))
        name = pfa_cxx_identifier(parser);
    else if (pfa_cxx_takes(parser, "Ul"))
        name = read_lambda(parser);
    else if (pfa_cxx_takes(parser, "Ut"))
        name = numbered(parser, "{unnamed type#$}", NULL);
    else if (pfa_cxx_takes(parser, "DC"))
        name = pfa_cxx_form(parser, "[@]", pfa_cxx_read_list(parser, pfa_cxx_identifier), NULL);
    else
        name = read_operator(parser);
    return with_tags(parser, name);
}

/* Without its scopes, its arguments and its tags. */
static const struct node *bare_name(const struct node *name)
{
    for (int step = 0; step < DEEPEST_PARSE && name; step++) {
        if (name->kind == NODE_SCOPED)
            name = name->children[1];
        else if (name->kind == NODE_TEMPLATE || name->kind == NODE_TAGGED ||
                 name->kind == NODE_STANDARD)
            name = name->children[0];
        else
            break;
    }
    return name;
}

static const struct node *read_constructor(struct cxx_parser *parser, const struct node *class)
{
    bool is_destructor = *parser->at++ == 'D', is_inherited = pfa_cxx_takes(parser, "I");
    if (!class || !is_next(parser, "012345"))
        return pfa_cxx_fail(parser);
    parser->at++;
    if (is_inherited)
        class = pfa_cxx_read(parser, pfa_cxx_type);
    return with_tags(parser,
                     pfa_cxx_form(parser, is_destructor ? "~@" : "@", bare_name(class), NULL));
}

/* Adds one step to a name, which is NULL at first. */
static const struct node *read_step(struct cxx_parser *parser, const struct node *name,
                                    struct name_facts *facts)
{
    facts->is_template = name && is_next(parser, "I");
    if (facts->is_template) {
        name = pfa_cxx_with_arguments(parser, name);
        facts->arguments = name->children[1];
        return name;
    }
    bool is_constructor = starts_with_any(parser->at, "C|D0|D1|D2|D4|D5");
    facts->lacks_result = is_constructor || starts_with(parser->at, "cv");
    return pfa_cxx_scoped(parser, name,
                          is_constructor ? read_constructor(parser, name)
                                         : pfa_cxx_simple_name(parser));
}

static const struct node *take_std(struct cxx_parser *parser)
{
    return pfa_cxx_take_code(parser, "St=std;");
}

static const struct node *read_nested_name(struct cxx_parser *parser, struct name_facts *facts)
{
    pfa_cxx_takes(parser, "H"); /* `this` is among the parameters */
    facts->qualifiers = pfa_cxx_take_qualifiers(parser);
    facts->qualifiers |= pfa_cxx_takes(parser, "R")   ? LVALUE
                         : pfa_cxx_takes(parser, "O") ? RVALUE
                                                      : 0;
    const struct node *name = take_std(parser);
    if (!name && pfa_cxx_takes(parser, "S"))
        name = pfa_cxx_substitution(parser);
    else if (!name && pfa_cxx_takes(parser, "T"))
        name = pfa_cxx_remember(parser, pfa_cxx_parameter(parser));
    else if (!name && starts_with_any(parser->at, "Dt|DT"))
        name = pfa_cxx_read(parser, pfa_cxx_type);
    for (;;) {
        name = read_step(parser, name, facts);
        if (parser->has_failed || pfa_cxx_takes(parser, "E"))
            return name;
        pfa_cxx_remember(parser, name);
        pfa_cxx_takes(parser, "M"); /* a lambda follows, in this member's initializer */
    }
}

/* The result of the function around a local name would read as part of the name. */
static const struct node *without_result(struct cxx_parser *parser, const struct node *function)
{
    if (function->kind == NODE_FUNCTION && !parser->has_failed)
        ((struct node *)function->children[1])->children[0] = NULL;
    return function;
}

static const struct node *read_local_name(struct cxx_parser *parser, struct name_facts *facts)
{
    const struct node *scope = without_result(parser, pfa_cxx_read(parser, pfa_cxx_encoding));
    if (!pfa_cxx_takes(parser, "E") || parser->depth == DEEPEST_PARSE)
        return pfa_cxx_fail(parser);
    if (is_next(parser, "d") && strchr(DIGIT "_", parser->at[1]) && pfa_cxx_takes(parser, "d"))
        scope = pfa_cxx_scoped(parser, scope, numbered(parser, "{default arg#$}", NULL));
    const struct node *name = pfa_cxx_take_code(parser, "s=string literal;");
    parser->depth++;
    name = name ? name : read_name(parser, facts);
    parser->depth--;
    skip_discriminator(parser);
    return pfa_cxx_scoped(parser, scope, name);
}

static const struct node *read_name(struct cxx_parser *parser, struct name_facts *facts)
{
    if (pfa_cxx_takes(parser, "N"))
        return read_nested_name(parser, facts);
    if (pfa_cxx_takes(parser, "Z"))
        return read_local_name(parser, facts);
    const struct node *name = take_std(parser);
    bool is_known = !name && pfa_cxx_takes(parser, "S");
    if (is_known)
        name = pfa_cxx_substitution(parser);
    if (!is_known || !name) {
        name = read_step(parser, name, facts);
        if (is_next(parser, "I"))
            pfa_cxx_remember(parser, name);
    }
    return is_next(parser, "I") ? read_step(parser, name, facts) : name;
}

const struct node *pfa_cxx_name(struct cxx_parser *parser)
{
    return read_name(parser, &(struct name_facts){ 0 });
}

/* How a thunk moves `this`: h and one number, or v and two. */
static void skip_adjustment(struct cxx_parser *parser)
{
    int count = pfa_cxx_takes(parser, "h") ? 1 : pfa_cxx_takes(parser, "v") ? 2 : 0;
    while (count-- != 0) {
        pfa_cxx_takes(parser, "n");
        pfa_cxx_take_index(parser);
    }
}

/* What the compiler makes for a type, a variable or a function. */
static const struct node *read_special_name(struct cxx_parser *parser)
{
    static const char of_types[] = "TV=vtable;TT=VTT;TI=typeinfo;TS=typeinfo name;";
    static const char of_variables[] =
        "GV=guard variable;TH=TLS init function;TW=TLS wrapper function;";
    const struct node *what;
    if ((what = pfa_cxx_take_code(parser, of_types)))
        return pfa_cxx_form(parser, "@ for @", what, pfa_cxx_read(parser, pfa_cxx_type));
    if ((what = pfa_cxx_take_code(parser, of_variables)))
        return pfa_cxx_form(parser, "@ for @", what, pfa_cxx_read(parser, pfa_cxx_name));
    if ((what = pfa_cxx_take_code(parser, "GTt=transaction clone;GTn=non-transaction clone;")))
        return pfa_cxx_form(parser, "@ for @", what, pfa_cxx_read(parser, pfa_cxx_encoding));
    if (pfa_cxx_takes(parser, "TA"))
        return pfa_cxx_form(parser, "template parameter object for @",
                            pfa_cxx_read(parser, pfa_cxx_argument), NULL);
    if (pfa_cxx_takes(parser, "GR")) {
        const struct node *name = pfa_cxx_read(parser, pfa_cxx_name);
        parser->at += strspn(parser->at, DIGIT "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
        return pfa_cxx_form(parser, "reference temporary for @", name, NULL);
    }
    if (pfa_cxx_takes(parser, "TC")) {
        const struct node *whole = pfa_cxx_read(parser, pfa_cxx_type);
        pfa_cxx_take_index(parser);
        return pfa_cxx_form(parser, "construction vtable for @-in-@",
                            pfa_cxx_read(parser, pfa_cxx_type), whole);
    }
    if (!starts_with_any(parser->at++, "Th|Tv|Tc"))
        return pfa_cxx_fail(parser);
    const char *form = is_next(parser, "h") ? "non-virtual thunk to @" : "virtual thunk to @";
    if (pfa_cxx_takes(parser, "c")) {
        form = "covariant return thunk to @";
        skip_adjustment(parser);
    }
    skip_adjustment(parser);
    return pfa_cxx_form(parser, form, pfa_cxx_read(parser, pfa_cxx_encoding), NULL);
}

const struct node *pfa_cxx_encoding(struct cxx_parser *parser)
{
    if (is_next(parser, "TG"))
        return read_special_name(parser);
    struct name_facts facts = { 0 };
    const struct node *name = read_name(parser, &facts);
    if (!*parser->at || is_next(parser, "E."))
        return name;
    /* Clang's enable_if attribute. */
    if (pfa_cxx_takes(parser, "Ua9enable_ifI"))
        pfa_cxx_read_list(parser, pfa_cxx_argument);
    /* Only templates can differ in their results alone, so only they spell them. */
    const struct node *result =
        facts.is_template && !facts.lacks_result ? pfa_cxx_read(parser, pfa_cxx_type) : NULL;
    struct node *type =
        pfa_cxx_node(parser, NODE_FUNCTION_TYPE, result, pfa_cxx_parameter_types(parser, "EQ."));
    type->number = facts.qualifiers;
    pfa_cxx_skip_constraint(parser);
    struct node *function = pfa_cxx_node(parser, NODE_FUNCTION, name, type);
    function->children[2] = facts.is_template ? facts.arguments : NULL;
    return function;
}
