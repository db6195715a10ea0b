/* Reads the expressions that a template's arguments and a decltype may hold. */
#include "profile/inspect/symbols/cxx/syntax_tree.h"

static const char unary_operators[] = "ps=+;ng=-;ad=&;de=*;co=~;nt=!;aw= co_await;";
static const char binary_operators[] =
    "aS==;eq===;ne=!=;lt=<;gt=>;le=<=;ge=>=;ss=<=>;pl=+;mi=-;ml=*;dv=/;rm=%;an=&;or=|;eo=^;ls=<<;"
    "rs=>>;pL=+=;mI=-=;mL=*=;dV=/=;rM=%=;aN=&=;oR=|=;eO=^=;lS=<<=;rS=>>=;aa=&&;oo=||;cm=,;pm=->*;"
    "pt=->;dt=.;ds=.*;";

const struct node *pfa_cxx_take_operator(struct cxx_parser *parser)
{
    const struct node *sign = pfa_cxx_take_code(
        parser, "cl=();ix=[];pp=++;mm=--;qu=?;nw= new;na= new[];dl= delete;da= delete[];");
    sign = sign ? sign : pfa_cxx_take_code(parser, binary_operators);
    return sign ? sign : pfa_cxx_take_code(parser, unary_operators);
}

static const struct node *read_operand(struct cxx_parser *parser)
{
    return pfa_cxx_read(parser, pfa_cxx_expression);
}

static const struct node *read_operands(struct cxx_parser *parser)
{
    return pfa_cxx_read_list(parser, pfa_cxx_expression);
}

/* After the L. */
static const struct node *read_literal(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "_Z") || pfa_cxx_takes(parser, "Z")) {
        const struct node *entity = pfa_cxx_read(parser, pfa_cxx_encoding);
        return pfa_cxx_takes(parser, "E") ? entity : pfa_cxx_fail(parser);
    }
    const struct node *truth = pfa_cxx_take_code(parser, "b0E=false;b1E=true;");
    if (truth)
        return pfa_cxx_form(parser, "@", truth, NULL);
    bool is_floating = is_next(parser, "defg");
    const struct node *suffix = pfa_cxx_take_code(parser, "i=;j=u;l=l;m=ul;x=ll;y=ull;");
    const struct node *type = suffix ? NULL : pfa_cxx_read(parser, pfa_cxx_type);
    bool is_negative = pfa_cxx_takes(parser, "n");
    const struct node *value = pfa_cxx_word(parser, parser->at, strcspn(parser->at, "E"));
    parser->at += strcspn(parser->at, "E");
    if (!pfa_cxx_takes(parser, "E"))
        return pfa_cxx_fail(parser);
    if (suffix)
        return pfa_cxx_form(parser, is_negative ? "-@@" : "@@", value, suffix);
    if (value->number == 0)
        return type;
    return pfa_cxx_form(parser,
                        is_floating   ? "(@)[@]"
                        : is_negative ? "(@)-@"
                                      : "(@)@",
                        type, value);
}

static const struct node *read_last_name(struct cxx_parser *parser, const struct node *scope)
{
    const struct node *name;
    if (pfa_cxx_takes(parser, "dn")) {
        name = pfa_cxx_read(parser, is_next(parser, DIGIT) ? pfa_cxx_identifier : pfa_cxx_type);
        name = pfa_cxx_form(parser, "~@", name, NULL);
    } else {
        pfa_cxx_takes(parser, "on");
        name = pfa_cxx_read(parser, pfa_cxx_simple_name);
    }
    return pfa_cxx_with_arguments(parser, pfa_cxx_scoped(parser, scope, name));
}

/* After "sr". A::x is "1AE1x" by today's ABI, and GCC has long written "1A1x", where A is a type
 * and is remembered. Only the rest of the symbol tells which is meant. */
static const struct node *read_unresolved_name(struct cxx_parser *parser)
{
    if (!is_next(parser, DIGIT) || parser->reads_old_scopes)
        return read_last_name(parser, pfa_cxx_read(parser, pfa_cxx_type));
    const struct node *scope = NULL;
    while (!parser->has_failed && !pfa_cxx_takes(parser, "E"))
        scope = read_last_name(parser, scope);
    return read_last_name(parser, scope);
}

/* After "fp", or after "fL" and its level. */
static const struct node *read_function_parameter(struct cxx_parser *parser)
{
    struct node *parameter = pfa_cxx_take_code(parser, "T=this;");
    if (parameter)
        return parameter;
    pfa_cxx_take_qualifiers(parser);
    parameter = pfa_cxx_form(parser, "{parm#$}", NULL, NULL);
    parameter->number = pfa_cxx_take_index(parser) + 1;
    parameter->kind = NODE_SCOPED;
    return parameter;
}

/* Reads what `operands` lists: e is an expression, t a type, o a binary operator, i an identifier,
 * l expressions up to an E, and a template arguments up to an E. */
static const struct node *read_form(struct cxx_parser *parser, const char *operands)
{
    const struct node *children[3] = { 0 };
    if (*operands == 'o') {
        children[2] = pfa_cxx_take_code(parser, binary_operators);
        operands++;
    }
    for (const struct node **child = children; *operands != ' '; operands++) {
        *child++ = *operands == 'e'   ? read_operand(parser)
                   : *operands == 't' ? pfa_cxx_read(parser, pfa_cxx_type)
                   : *operands == 'i' ? pfa_cxx_identifier(parser)
                   : *operands == 'l' ? read_operands(parser)
                                      : pfa_cxx_read_list(parser, pfa_cxx_argument);
    }
    struct node *form = pfa_cxx_form(parser, operands + 1, children[0], children[1]);
    form->children[2] = children[2];
    return form;
}

/* Each has its operands, as read_form takes them, and then its form. */
static const char forms[] =
    "gt=ee (`>`);ix=ee `[@];qu=eee `?` : `;pp_=e ++`;mm_=e --`;pp=e `++;mm=e `--;"
    "sc=te static_cast<@>(@);dc=te dynamic_cast<@>(@);cc=te const_cast<@>(@);"
    "rc=te reinterpret_cast<@>(@);st=t sizeof (@);sz=e sizeof `;at=t alignof (@);az=e alignof `;"
    "ti=t typeid (@);te=e typeid (@);nx=e noexcept (@);tw=e throw `;tr= throw;gs=e ::@;"
    "dl=e delete `;da=e delete[] `;il=l {@};tl=tl @{@};di=ie .@=`;dx=ee [@]=`;"
    "sZ=e sizeof...(@);sP=a sizeof...(@);fl=oe (...^`);fr=oe (`^...);fL=oee (`^...^`);"
    "fR=oee (`^...^`);u=ia @(@);";

static const struct node *read_new(struct cxx_parser *parser)
{
    const struct node *place = pfa_cxx_read_until(parser, pfa_cxx_expression, "_");
    pfa_cxx_takes(parser, "_");
    const struct node *type = pfa_cxx_read(parser, pfa_cxx_type);
    type = place ? pfa_cxx_form(parser, "(@) @", place, type) : type;
    if (pfa_cxx_takes(parser, "pi"))
        return pfa_cxx_form(parser, "new @(@)", type, read_operands(parser));
    return pfa_cxx_form(parser, "new @@", type,
                        pfa_cxx_takes(parser, "E") ? NULL : read_operand(parser));
}

/* A function that is called, or a member whose address is taken, is shown without its type. */
static const struct node *name_of(const struct node *operand)
{
    return operand->kind == NODE_FUNCTION ? operand->children[0] : operand;
}

static const struct node *read_operation(struct cxx_parser *parser)
{
    const struct node *first, *sign;
    if (pfa_cxx_takes(parser, "cl")) {
        first = name_of(read_operand(parser));
        return pfa_cxx_form(parser, "`(@)", first, read_operands(parser));
    }
    if (pfa_cxx_takes(parser, "cv")) {
        first = pfa_cxx_read(parser, pfa_cxx_type);
        return pfa_cxx_takes(parser, "_")
                   ? pfa_cxx_form(parser, "(@)(@)", first, read_operands(parser))
                   : pfa_cxx_form(parser, "(@)`", first, read_operand(parser));
    }
    if (pfa_cxx_takes(parser, "nw") || pfa_cxx_takes(parser, "na"))
        return read_new(parser);
    if ((first = pfa_cxx_take_code(parser, forms)))
        return parser->has_failed ? first : read_form(parser, first->text);
    if ((sign = pfa_cxx_take_code(parser, unary_operators))) {
        first = read_operand(parser);
        bool is_member = name_of(first) && name_of(first)->kind == NODE_SCOPED;
        return pfa_cxx_form(parser, "@`", sign, is_member ? name_of(first) : first);
    }
    if (!(sign = pfa_cxx_take_code(parser, binary_operators)))
        return pfa_cxx_fail(parser);
    first = read_operand(parser);
    struct node *operation = pfa_cxx_form(parser, "`^`", first, read_operand(parser));
    operation->children[2] = sign;
    return operation;
}

const struct node *pfa_cxx_expression(struct cxx_parser *parser)
{
    if (pfa_cxx_takes(parser, "L"))
        return read_literal(parser);
    if (pfa_cxx_takes(parser, "T"))
        return pfa_cxx_parameter(parser);
    if (pfa_cxx_takes(parser, "sr"))
        return read_unresolved_name(parser);
    if (pfa_cxx_takes(parser, "sp"))
        return pfa_cxx_node(parser, NODE_EXPANSION, read_operand(parser), NULL);
    if (starts_with(parser->at, "fL") && strspn(parser->at + 2, DIGIT) != 0) {
        parser->at += 2 + strspn(parser->at + 2, DIGIT);
        return pfa_cxx_takes(parser, "p") ? read_function_parameter(parser) : pfa_cxx_fail(parser);
    }
    if (pfa_cxx_takes(parser, "fp"))
        return read_function_parameter(parser);
    return is_next(parser, DIGIT) || starts_with_any(parser->at, "on|dn")
               ? read_last_name(parser, NULL)
               : read_operation(parser);
}
