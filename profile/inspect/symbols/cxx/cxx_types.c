/* Reads C++'s types, and the arguments of templates. */
#include "profile/inspect/symbols/cxx/syntax_tree.h"

static const struct node *read_type(struct cxx_parser *parser)
{
    return pfa_cxx_read(parser, pfa_cxx_type);
}

unsigned pfa_cxx_take_qualifiers(struct cxx_parser *parser)
{
    unsigned qualifiers = pfa_cxx_takes(parser, "r") ? RESTRICT : 0;
    qualifiers |= pfa_cxx_takes(parser, "V") ? VOLATILE : 0;
    return qualifiers | (pfa_cxx_takes(parser, "K") ? CONST : 0);
}

/* After the T. Only a constraint names the level of a parameter, and constraints are not shown. */
const struct node *pfa_cxx_parameter(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "L"))
        pfa_cxx_take_index(parser);
    struct node *parameter = pfa_cxx_node(parser, NODE_PARAMETER, NULL, NULL);
    parameter->number = pfa_cxx_take_index(parser);
    return parameter;
}

void pfa_cxx_skip_constraint(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "Q"))
        pfa_cxx_read(parser, pfa_cxx_expression);
}

static const struct node *read_declaration(struct cxx_parser *parser)
{
    pfa_cxx_takes(parser, "Tp");
    if (pfa_cxx_takes(parser, "Tk"))
        return pfa_cxx_read(parser, pfa_cxx_name);
    if (pfa_cxx_takes(parser, "Tn"))
        return read_type(parser);
    if (pfa_cxx_takes(parser, "Tt"))
        return pfa_cxx_read_list(parser, read_declaration);
    return pfa_cxx_takes(parser, "Ty") ? NULL : pfa_cxx_fail(parser);
}

void pfa_cxx_skip_declarations(struct cxx_parser *parser)
{
    while (*parser->at == 'T' && starts_with_any(parser->at + 1, "y|k|n|t|p"))
        read_declaration(parser);
}

const struct node *pfa_cxx_argument(struct cxx_parser *parser)
{
    pfa_cxx_skip_declarations(parser);
    if (pfa_cxx_takes(parser, "J") || pfa_cxx_takes(parser, "I"))
        return pfa_cxx_node(parser, NODE_PACK, pfa_cxx_read_list(parser, pfa_cxx_argument), NULL);
    if (is_next(parser, "L"))
        return pfa_cxx_expression(parser);
    if (!pfa_cxx_takes(parser, "X"))
        return pfa_cxx_type(parser);
    const struct node *expression = pfa_cxx_read(parser, pfa_cxx_expression);
    return pfa_cxx_takes(parser, "E") ? expression : pfa_cxx_fail(parser);
}

const struct node *pfa_cxx_with_arguments(struct cxx_parser *parser, const struct node *name)
{
    if (!pfa_cxx_takes(parser, "I"))
        return name;
    bool was_in_conversion = parser->is_in_conversion;
    parser->is_in_conversion = false;
    const struct node *arguments = pfa_cxx_read_until(parser, pfa_cxx_argument, "EQ");
    pfa_cxx_skip_constraint(parser);
    parser->is_in_conversion = was_in_conversion;
    return pfa_cxx_takes(parser, "E") ? pfa_cxx_node(parser, NODE_TEMPLATE, name, arguments)
                                      : pfa_cxx_fail(parser);
}

/* RE and OE end the type of a member function that has & or && after its parameters. */
static const struct node *read_parameter_type(struct cxx_parser *parser)
{
    if (!is_next(parser, "RO") || parser->at[1] != 'E')
        return pfa_cxx_type(parser);
    parser->at++;
    return NULL;
}

const struct node *pfa_cxx_parameter_types(struct cxx_parser *parser, const char *ends)
{
    pfa_cxx_takes(parser, "v");
    return pfa_cxx_read_until(parser, read_parameter_type, ends);
}

/* What a function type says that it throws, or NULL. */
static const struct node *take_exceptions(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "DO"))
        return pfa_cxx_form(parser, " noexcept(@)", pfa_cxx_read_list(parser, pfa_cxx_expression),
                            NULL);
    if (pfa_cxx_takes(parser, "Dw"))
        return pfa_cxx_form(parser, " throw(@)", pfa_cxx_read_list(parser, pfa_cxx_type), NULL);
    return pfa_cxx_take_code(parser, "Do= noexcept;");
}

static const struct node *read_function_type(struct cxx_parser *parser, unsigned qualifiers)
{
    const struct node *exceptions = take_exceptions(parser);
    pfa_cxx_takes(parser, "Dx");
    if (!pfa_cxx_takes(parser, "FY") && !pfa_cxx_takes(parser, "F"))
        return pfa_cxx_fail(parser);
    const struct node *result = read_type(parser);
    const struct node *parameters = pfa_cxx_parameter_types(parser, "E"), *last = parameters;
    if (!pfa_cxx_takes(parser, "E"))
        return pfa_cxx_fail(parser);
    while (last && last->children[1])
        last = last->children[1];
    if (last && !last->children[0])
        qualifiers |= parser->at[-2] == 'R' ? LVALUE : RVALUE;
    struct node *type = pfa_cxx_node(parser, NODE_FUNCTION_TYPE, result, parameters);
    type->number = qualifiers;
    type->children[2] = exceptions;
    return type;
}

/* Of an array or a vector, with the underscore after it. NULL if there is none. */
static const struct node *read_length(struct cxx_parser *parser)
{
    size_t digits = strspn(parser->at, DIGIT);
    parser->at += digits;
    const struct node *length = digits != 0 ? pfa_cxx_word(parser, parser->at - digits, digits)
                                : is_next(parser, "_") ? NULL
                                                       : pfa_cxx_read(parser, pfa_cxx_expression);
    return pfa_cxx_takes(parser, "_") ? length : pfa_cxx_fail(parser);
}

/* A type that is made of others, and does not start with a qualifier. */
static const struct node *read_compound_type(struct cxx_parser *parser)
{
    const struct node *part;
    if (is_next(parser, "PRO")) {
        char sign = *parser->at++;
        struct node *pointer = pfa_cxx_node(parser, NODE_POINTER, read_type(parser), NULL);
        pointer->number = sign == 'R' ? LVALUE : sign == 'O' ? RVALUE : 0;
        return pointer;
    }
    if (pfa_cxx_takes(parser, "M")) {
        part = read_type(parser);
        return pfa_cxx_node(parser, NODE_MEMBER_POINTER, read_type(parser), part);
    }
    if (pfa_cxx_takes(parser, "A")) {
        part = read_length(parser);
        return pfa_cxx_node(parser, NODE_ARRAY, read_type(parser), part);
    }
    if (pfa_cxx_takes(parser, "Dp"))
        return pfa_cxx_node(parser, NODE_EXPANSION, read_type(parser), NULL);
    if (pfa_cxx_takes(parser, "Dt") || pfa_cxx_takes(parser, "DT"))
        return pfa_cxx_form(parser, "decltype (@)", pfa_cxx_read_list(parser, pfa_cxx_expression),
                            NULL);
    if (pfa_cxx_takes(parser, "Dv_") || pfa_cxx_takes(parser, "Dv")) {
        part = read_length(parser);
        return pfa_cxx_form(parser, "@ __vector(@)", read_type(parser), part);
    }
    if (pfa_cxx_takes(parser, "u"))
        return pfa_cxx_with_arguments(parser, pfa_cxx_identifier(parser));
    part = pfa_cxx_take_code(parser, "C=_Complex;G=_Imaginary;");
    if (!part && !starts_with_any(parser->at, "Ul|Ut") && pfa_cxx_takes(parser, "U"))
        part = pfa_cxx_with_arguments(parser, pfa_cxx_identifier(parser));
    return part ? pfa_cxx_form(parser, "@ @", read_type(parser), part) : pfa_cxx_name(parser);
}

static const struct node *take_builtin_type(struct cxx_parser *parser)
{
    static const char types[] =
        "i=int;c=char;m=unsigned long;v=void;b=bool;j=unsigned int;l=long;d=double;f=float;"
        "h=unsigned char;a=signed char;s=short;t=unsigned short;x=long long;y=unsigned long long;"
        "w=wchar_t;e=long double;n=__int128;o=unsigned __int128;g=__float128;z=...;"
        "Dn=decltype(nullptr);Da=auto;Dc=decltype(auto);Du=char8_t;Ds=char16_t;Di=char32_t;Dh=half;"
        "Df=decimal32;Dd=decimal64;De=decimal128;DF16b=std::bfloat16_t;DF16_=_Float16;"
        "DF32_=_Float32;DF64_=_Float64;DF128_=_Float128;DF32x=_Float32x;DF64x=_Float64x;";
    return *parser->at >= 'a' || *parser->at == 'D' ? pfa_cxx_take_code(parser, types) : NULL;
}

/* Every type is remembered, but for the built-in ones and those that were so already. */
const struct node *pfa_cxx_type(struct cxx_parser *parser)
{
    const struct node *type = take_builtin_type(parser);
    if (type)
        return type;
    unsigned qualifiers = pfa_cxx_take_qualifiers(parser);
    if (is_next(parser, "FD") && starts_with_any(parser->at, "F|Do|DO|Dw|Dx")) {
        type = read_function_type(parser, qualifiers);
    } else if (qualifiers != 0) {
        struct node *qualified = pfa_cxx_node(parser, NODE_QUALIFIED, read_type(parser), NULL);
        qualified->number = qualifiers;
        type = qualified;
    } else if (pfa_cxx_takes(parser, "T")) {
        type = pfa_cxx_remember(parser, pfa_cxx_parameter(parser));
        if (!is_next(parser, "I") || parser->is_in_conversion)
            return type;
        type = pfa_cxx_with_arguments(parser, type);
    } else if (!starts_with(parser->at, "St") && pfa_cxx_takes(parser, "S")) {
        type = pfa_cxx_substitution(parser);
        if (type && !is_next(parser, "I"))
            return type;
        /* A module's name is remembered as NULL, and a name in the module follows. */
        type = type ? pfa_cxx_with_arguments(parser, type) : pfa_cxx_name(parser);
    } else {
        type = read_compound_type(parser);
    }
    return pfa_cxx_remember(parser, type);
}
