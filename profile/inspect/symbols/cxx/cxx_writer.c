/* Writes a C++ symbol's tree as GNU's tools do. A type is written in two halves, since a name or a
 * star may have to stand between them: "void (*" and ")(int)". */
#include "profile/inspect/symbols/cxx/syntax_tree.h"
#include "profile/support/writer.h"

/* References back into a symbol let a short one describe a huge or endless name. */
enum { DEEPEST_WRITE = 1000, MOST_STEPS = 400000, LONGEST_NUMBER = 10 };

/* The arguments of the function template that is being written, which its parameters stand for.
 * They may themselves name the parameters of an outer one. */
struct scope {
    const struct node *arguments;
    const struct scope *outer;
};

struct bound_node {
    const struct node *node; /* NULL writes nothing */
    const struct scope *scope;
};

struct tree_writer {
    struct writer out;
    unsigned depth, steps;
    bool has_failed;
    bool is_in_lambda; /* among its parameters, where a template's parameter is an `auto` */
    bool is_expanding;
    unsigned pack_index;               /* while expanding */
    const struct node *name_arguments; /* of the template whose name is being written */
};

enum half { LEFT, RIGHT };

static void write_half(struct tree_writer *writer, struct bound_node bound, enum half half);

static bool may_step(struct tree_writer *writer)
{
    writer->has_failed |= ++writer->steps > MOST_STEPS || writer->depth > DEEPEST_WRITE;
    return !writer->has_failed;
}

static bool has_room(struct tree_writer *writer, size_t size)
{
    writer->has_failed |= size >= writer->out.capacity - writer->out.used;
    return !writer->has_failed;
}

static void put(struct tree_writer *writer, const char *text)
{
    if (has_room(writer, strlen(text)))
        write_text(&writer->out, text);
}

static bool last_is(const struct tree_writer *writer, const char *characters)
{
    return writer->out.used != 0 && strchr(characters, writer->out.buffer[writer->out.used - 1]);
}

static struct bound_node child_of(struct bound_node parent, size_t index)
{
    return (struct bound_node){ parent.node->children[index], parent.scope };
}

static bool is_kind(struct bound_node bound, enum node_kind kind)
{
    return bound.node && bound.node->kind == kind;
}

static const struct node *item_at(struct tree_writer *writer, const struct node *list,
                                  unsigned index)
{
    for (; list && index != 0 && may_step(writer); index--)
        list = list->children[1];
    return list ? list->children[0] : NULL;
}

/* Replaces a template's parameter by its argument. */
static struct bound_node resolve(struct tree_writer *writer, struct bound_node bound)
{
    while (is_kind(bound, NODE_PARAMETER) && !writer->is_in_lambda) {
        const struct scope *scope = bound.scope;
        bound.node = scope ? item_at(writer, scope->arguments, bound.node->number) : NULL;
        bound.scope = scope ? scope->outer : NULL;
        if (writer->is_expanding && bound.node && bound.node->kind == NODE_PACK)
            bound.node = item_at(writer, bound.node->children[0], writer->pack_index);
        writer->has_failed |= !bound.node;
    }
    return bound;
}

static void write_whole(struct tree_writer *writer, struct bound_node bound)
{
    write_half(writer, bound, LEFT);
    write_half(writer, bound, RIGHT);
}

static void write_operand(struct tree_writer *writer, struct bound_node operand)
{
    bool is_name = is_kind(operand, NODE_WORD) || is_kind(operand, NODE_SCOPED);
    put(writer, is_name ? "" : "(");
    write_whole(writer, operand);
    put(writer, is_name ? "" : ")");
}

static void write_form(struct tree_writer *writer, const char *form, struct bound_node bound,
                       unsigned number)
{
    for (size_t child = 0; *form && *form != ';' && has_room(writer, LONGEST_NUMBER); form++) {
        if (*form == '@')
            write_whole(writer, child_of(bound, child++));
        else if (*form == '`')
            write_operand(writer, child_of(bound, child++));
        else if (*form == '^')
            write_whole(writer, child_of(bound, 2));
        else if (*form == '$')
            pfa_write_unsigned(&writer->out, number);
        else
            write_char(&writer->out, *form);
    }
}

/* An item may be an empty pack, which takes no comma. */
static void write_item(struct tree_writer *writer, struct bound_node item, size_t list_start)
{
    size_t before_comma = writer->out.used;
    put(writer, before_comma == list_start ? "" : ", ");
    size_t after_comma = writer->out.used;
    write_whole(writer, item);
    if (writer->out.used == after_comma)
        writer->out.used = before_comma;
}

/* The first pack that a parameter in the pattern stands for, or NULL. */
static const struct node *find_pack(struct tree_writer *writer, struct bound_node pattern)
{
    if (!pattern.node || !may_step(writer) || is_kind(pattern, NODE_EXPANSION) ||
        is_kind(pattern, NODE_LAMBDA) || writer->is_in_lambda)
        return NULL;
    const struct node *pack = NULL;
    if (is_kind(pattern, NODE_PARAMETER) && pattern.scope)
        pack = item_at(writer, pattern.scope->arguments, pattern.node->number);
    writer->depth++;
    for (size_t i = 0; !pack && i < COUNT_OF(pattern.node->children); i++)
        pack = find_pack(writer, child_of(pattern, i));
    writer->depth--;
    return pack && pack->kind == NODE_PACK ? pack : NULL;
}

static void write_expansion(struct tree_writer *writer, struct bound_node expansion)
{
    const struct node *pack = find_pack(writer, child_of(expansion, 0));
    if (!pack) {
        write_form(writer, "`...", expansion, 0);
        return;
    }
    const struct tree_writer before = *writer;
    unsigned index = 0;
    for (const struct node *rest = pack->children[0]; rest && may_step(writer);
         rest = rest->children[1]) {
        writer->is_expanding = true;
        writer->pack_index = index++;
        write_item(writer, child_of(expansion, 0), before.out.used);
    }
    writer->is_expanding = before.is_expanding;
    writer->pack_index = before.pack_index;
}

static void write_template(struct tree_writer *writer, struct bound_node template)
{
    const struct node *outer_arguments = writer->name_arguments;
    writer->name_arguments = template.node->children[1];
    write_whole(writer, child_of(template, 0));
    writer->name_arguments = outer_arguments;
    put(writer, last_is(writer, "<") ? " <" : "<");
    write_whole(writer, child_of(template, 1));
    put(writer, last_is(writer, ">") ? " >" : ">");
}

/* The type may name the operator's own arguments, which come after it. */
static void write_conversion(struct tree_writer *writer, struct bound_node conversion)
{
    const struct scope own = { writer->name_arguments, conversion.scope };
    conversion.scope = own.arguments ? &own : conversion.scope;
    write_form(writer, "operator @", conversion, 0);
}

static void write_qualifiers(struct tree_writer *writer, unsigned qualifiers)
{
    static const char words[][sizeof " volatile"] = { " const", " volatile", " restrict", " &",
                                                      " &&" };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put(writer, qualifiers >> i & 1 ? words[i] : "");
}

static void write_function(struct tree_writer *writer, struct bound_node function)
{
    const struct scope own = { function.node->children[2], function.scope };
    struct bound_node type = { function.node->children[1], own.arguments ? &own : function.scope };
    bool was_in_lambda = writer->is_in_lambda;
    writer->is_in_lambda = false;
    write_half(writer, type, LEFT);
    write_whole(writer, child_of(function, 0));
    write_half(writer, type, RIGHT);
    writer->is_in_lambda = was_in_lambda;
}

static struct bound_node unqualified(struct tree_writer *writer, struct bound_node type)
{
    type = resolve(writer, type);
    while (is_kind(type, NODE_QUALIFIED) && may_step(writer))
        type = resolve(writer, child_of(type, 0));
    return type;
}

/* Whether the type leads to a function or an array, and so has a right half. */
static bool has_right_half(struct tree_writer *writer, struct bound_node type)
{
    type = unqualified(writer, type);
    while ((is_kind(type, NODE_POINTER) || is_kind(type, NODE_MEMBER_POINTER)) && may_step(writer))
        type = unqualified(writer, child_of(type, 0));
    return is_kind(type, NODE_FUNCTION_TYPE) || is_kind(type, NODE_ARRAY);
}

static void write_pointer(struct tree_writer *writer, struct bound_node pointer, enum half half)
{
    /* A reference to a reference is one reference, which is && only if both are. */
    unsigned reference = pointer.node->number;
    struct bound_node target = resolve(writer, child_of(pointer, 0));
    while (reference != 0 && is_kind(target, NODE_POINTER) && target.node->number != 0 &&
           may_step(writer)) {
        reference |= target.node->number;
        target = resolve(writer, child_of(target, 0));
    }
    bool is_to_array = is_kind(unqualified(writer, target), NODE_ARRAY);
    bool has_brackets = is_to_array || is_kind(unqualified(writer, target), NODE_FUNCTION_TYPE);
    put(writer, half == RIGHT && has_brackets ? ")" : "");
    write_half(writer, target, half);
    if (half == RIGHT)
        return;
    put(writer, is_to_array ? " (" : has_brackets ? "(" : "");
    if (pointer.node->kind == NODE_MEMBER_POINTER) {
        put(writer, has_brackets ? "" : " ");
        write_whole(writer, child_of(pointer, 1));
        put(writer, "::");
    }
    put(writer, reference & LVALUE ? "&" : reference & RVALUE ? "&&" : "*");
}

static void write_qualified(struct tree_writer *writer, struct bound_node type, enum half half)
{
    struct bound_node inner = resolve(writer, child_of(type, 0));
    write_half(writer, inner, half);
    unsigned written = is_kind(inner, NODE_QUALIFIED) ? inner.node->number : 0;
    if (half == LEFT && !is_kind(inner, NODE_FUNCTION_TYPE))
        write_qualifiers(writer, type.node->number & ~written);
}

/* A function type or an array: what it adds stands to the right of its first child's left half. */
static void write_suffixed(struct tree_writer *writer, struct bound_node type, enum half half)
{
    bool is_array = type.node->kind == NODE_ARRAY;
    if (half == RIGHT) {
        put(writer, !is_array ? "(" : last_is(writer, "]") ? "[" : " [");
        write_whole(writer, child_of(type, 1));
        put(writer, is_array ? "]" : ")");
        write_qualifiers(writer, type.node->number);
        write_whole(writer, child_of(type, 2));
    }
    write_half(writer, child_of(type, 0), half);
    if (half == LEFT && !is_array && type.node->children[0] &&
        !has_right_half(writer, child_of(type, 0)))
        put(writer, " ");
}

/* A node that has no right half. */
static void write_plain(struct tree_writer *writer, struct bound_node bound)
{
    const struct node *node = bound.node;
    bool was_in_lambda = writer->is_in_lambda;
    switch (node->kind) {
    case NODE_WORD:
    case NODE_STANDARD:
        if (has_room(writer, node->number))
            pfa_write_bytes(&writer->out, node->text, node->number);
        break;
    case NODE_CONVERSION:
        write_conversion(writer, bound);
        break;
    case NODE_TEMPLATE:
        write_template(writer, bound);
        break;
    case NODE_LIST:
        for (size_t start = writer->out.used; bound.node && may_step(writer);
             bound = child_of(bound, 1))
            write_item(writer, child_of(bound, 0), start);
        break;
    case NODE_PACK:
        write_whole(writer, child_of(bound, 0));
        break;
    case NODE_EXPANSION:
        write_expansion(writer, bound);
        break;
    case NODE_PARAMETER:
        write_form(writer, "auto:$", bound, node->number + 1);
        break;
    case NODE_FUNCTION:
        write_function(writer, bound);
        break;
    default:
        writer->is_in_lambda |= node->kind == NODE_LAMBDA;
        write_form(writer, node->text, bound, node->number);
        writer->is_in_lambda = was_in_lambda;
    }
}

static void write_half(struct tree_writer *writer, struct bound_node bound, enum half half)
{
    bound = resolve(writer, bound);
    if (!bound.node || !may_step(writer))
        return;
    writer->depth++;
    if (is_kind(bound, NODE_POINTER) || is_kind(bound, NODE_MEMBER_POINTER))
        write_pointer(writer, bound, half);
    else if (is_kind(bound, NODE_QUALIFIED))
        write_qualified(writer, bound, half);
    else if (is_kind(bound, NODE_FUNCTION_TYPE) || is_kind(bound, NODE_ARRAY))
        write_suffixed(writer, bound, half);
    else if (half == LEFT)
        write_plain(writer, bound);
    writer->depth--;
}

bool pfa_cxx_write(const struct node *tree, char *name, size_t capacity)
{
    struct tree_writer writer = { .out = { .buffer = name, .capacity = capacity } };
    write_whole(&writer, (struct bound_node){ tree, NULL });
    name[writer.out.used] = '\0';
    return !writer.has_failed && *name;
}
