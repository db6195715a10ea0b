/* Who holds what a scan found to be reachable: a tree of roots, with their sites and chains. */
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/table.h"

enum { NAME_WIDTH = 72, DEEPEST_LEVEL = 16, SHOWN_SHARES = 5, SHOWN_STEPS = 8 };

/* A deeper level is listed if it has one part in this many of all that is reachable. */
enum { SUMMARY_PART = 20, SECTION_PART = 1000 };
enum { NEGLIGIBLE_PART = 10 };

struct level {
    const struct holder *const *holders;
    size_t count, next;
};

/* Visits the holders that are worth listing, each before those below it. */
struct descent {
    struct level levels[DEEPEST_LEVEL];
    size_t depth; /* of the holder last visited; 0 for a root */
    const struct holder *holder;
    uint64_t least_bytes;
};

static uint64_t reachable_bytes(const struct profalloc_scan *scan)
{
    return scan->live.bytes - scan->unreachable.bytes;
}

static struct descent start_descent(const struct profalloc_scan *scan, size_t roots, uint64_t part)
{
    return (struct descent){ .levels = { { scan->holders, LESSER(scan->holder_count, roots), 0 } },
                             .least_bytes = reachable_bytes(scan) / part };
}

static const struct holder *next_holder(struct descent *descent)
{
    const struct holder *last = descent->holder;
    if (last && descent->depth + 1 < DEEPEST_LEVEL)
        descent->levels[++descent->depth] = (struct level){ last->holders, last->holder_count, 0 };
    for (;; descent->depth--) {
        struct level *level = &descent->levels[descent->depth];
        while (level->next < level->count) {
            const struct holder *holder = level->holders[level->next++];
            if (descent->depth == 0 || holder->retained >= descent->least_bytes)
                return descent->holder = holder;
        }
        if (descent->depth == 0)
            return NULL;
    }
}

/* The holder last visited, or one above it. */
static const struct holder *holder_at(const struct descent *descent, size_t depth)
{
    return descent->levels[depth].holders[descent->levels[depth].next - 1];
}

static bool is_of_kind(const struct holder *holder, const char *kind)
{
    return strcmp(holder->kind, kind) == 0;
}

static void write_indent(struct writer *out, size_t depth)
{
    while (depth-- != 0)
        write_text(out, "  ");
}

static void write_holder_name(struct writer *out, const struct holder *holder, size_t width)
{
    static const char *const introductions[][2] = {
        { "global", "global " },       { "thread_local", "thread-local " },
        { "shared", "shared by " },    { "site", "chunks from " },
        { "type", "chunks of type " }, { "vtable", "objects of class " },
    };
    for (size_t i = 0; i < COUNT_OF(introductions); i++) {
        if (is_of_kind(holder, introductions[i][0]))
            write_text(out, introductions[i][1]);
    }
    write_text(out, holder->is_guess ? "probably " : "");
    pfa_write_cut_name(out, holder->name, width);
    if (holder->type) {
        write_text(out, " (");
        pfa_write_cut_name(out, holder->type, width);
        write_char(out, ')');
    }
}

/* Ends the line. */
static void write_chain(struct writer *out, const struct holder *root, const struct holder *holder)
{
    if (holder->path) {
        pfa_write_name(out, holder->path);
        write_char(out, '\n');
        return;
    }
    bool is_shared = is_of_kind(root, "shared");
    pfa_write_cut_name(out, is_shared ? "its first root" : root->name, NAME_WIDTH);
    for (size_t i = 0; i < LESSER(holder->step_count, SHOWN_STEPS); i++) {
        const struct chain_step *step = holder->chain[i];
        SAY(out, " +", UNSIGNED(step->offset), " -> ", HEX(step->address), " (",
            HUMAN_SIZE((double)step->size), step->name ? ", " : "");
        pfa_write_cut_name(out, step->name ? step->name : "", NAME_WIDTH);
        write_char(out, ')');
    }
    write_text(out, holder->step_count > SHOWN_STEPS ? " ...\n" : "\n");
}

/* A site or a size that is most of the level above says no more than that level does. Nor does a
 * type, if its fields follow. */
static bool adds_nothing(const struct descent *descent)
{
    const struct holder *holder = descent->holder;
    const struct holder *below = holder;
    for (size_t i = 0; i < DEEPEST_LEVEL && below->holder_count != 0 && !is_of_kind(below, "field");
         i++)
        below = below->holders[0];
    bool has_fields = is_of_kind(below, "field");
    if (descent->depth == 0 || is_of_kind(holder, "field") ||
        !(has_fields || is_of_kind(holder, "size") || is_of_kind(holder, "site")))
        return false;
    const struct holder *whole = holder_at(descent, descent->depth - 1);
    return holder->retained >= whole->retained - whole->retained / NEGLIGIBLE_PART;
}

/* A type that is nearly all of a variable, with no field between: the declaration says as much. */
static bool repeats_declaration(const struct descent *descent)
{
    const struct holder *root = holder_at(descent, 0), *holder = descent->holder;
    for (size_t depth = 1; depth < descent->depth; depth++) {
        if (is_of_kind(holder_at(descent, depth), "field"))
            return false;
    }
    return is_of_kind(holder, "type") && is_of_kind(root, "global") &&
           holder->retained >= root->retained - root->retained / NEGLIGIBLE_PART;
}

static void write_field_advice(struct report *report, const char *indent)
{
    const char *advice = report->snapshot->scan->field_advice;
    if (advice) {
        SAY(report->out, indent, "To name the fields, ");
        pfa_write_name(report->out, advice);
        write_text(report->out, ".\n");
    }
}

/* The roots from `first` on, as one. */
static struct chunk_count other_roots(const struct profalloc_scan *scan, size_t first)
{
    struct chunk_count sum = { 0 };
    for (size_t i = first; i < scan->holder_count; i++) {
        sum.bytes += scan->holders[i]->retained;
        sum.chunks += scan->holders[i]->chunks;
    }
    return sum;
}

static void add_figures(struct table *table, struct chunk_count held)
{
    CELL(table, HUMAN_SIZE((double)held.bytes));
    pfa_add_share(table, (double)held.bytes,
                  (double)reachable_bytes(table->report->snapshot->scan));
    CELL(table, UNSIGNED(held.chunks));
}

const struct profalloc_stack *pfa_write_holder_table(struct report *report, size_t most_roots)
{
    const struct profalloc_scan *scan = report->snapshot->scan;
    struct table table = { .report = report };
    CELL(&table, "Holds");
    CELL(&table, "Share");
    CELL(&table, "Count");
    pfa_end_row(&table, "Holder");
    struct descent descent = start_descent(scan, most_roots, SUMMARY_PART);
    size_t indents[DEEPEST_LEVEL + 1] = { 0 };
    for (const struct holder *holder; (holder = next_holder(&descent));) {
        bool is_shown = !adds_nothing(&descent) && !repeats_declaration(&descent);
        indents[descent.depth + 1] = indents[descent.depth] + is_shown;
        if (!is_shown)
            continue;
        add_figures(&table, (struct chunk_count){ holder->retained, holder->chunks });
        write_indent(&report->draft, indents[descent.depth]);
        write_holder_name(&report->draft, holder, NAME_WIDTH);
        if (descent.depth == 0 && holder->share_count != 0) {
            write_text(&report->draft, holder->share_count > 1 ? ", most from " : ", from ");
            pfa_write_site_origin(report, &report->draft, holder->shares[0]->site);
        }
        pfa_end_row(&table, "");
    }
    if (most_roots < scan->holder_count) {
        add_figures(&table, other_roots(scan, most_roots));
        pfa_end_others_row(&table, scan->holder_count - most_roots, "holder");
    }
    pfa_write_table(&table);
    const struct holder *first = scan->holders[0];
    if (first->step_count != 0) {
        write_text(report->out, "  One way to the first: ");
        write_chain(report->out, first, first);
    }
    write_field_advice(report, "  ");
    return first->share_count != 0 ? first->shares[0]->site->stack : NULL;
}

static void write_details(struct report *report, const struct descent *descent, size_t indent)
{
    const struct holder *holder = descent->holder;
    struct writer *out = report->out;
    write_indent(out, indent);
    write_holder_name(out, holder, SIZE_MAX);
    pfa_write_chunks(out, ": ", (struct chunk_count){ holder->retained, holder->chunks }, "\n");
    for (size_t i = 0; i < LESSER(holder->share_count, SHOWN_SHARES); i++) {
        write_indent(out, indent + 1);
        pfa_write_estimate(report, &holder->shares[i]->amount, false);
        write_text(out, " from ");
        pfa_write_site_name(report, out, holder->shares[i]->site);
        write_char(out, '\n');
    }
    if (holder->share_count > SHOWN_SHARES) {
        struct profalloc_amount others = { 0 };
        for (size_t i = SHOWN_SHARES; i < holder->share_count; i++)
            pfa_amount_add(&others, &holder->shares[i]->amount);
        write_indent(out, indent + 1);
        pfa_write_estimate(report, &others, false);
        SAY(out, " from ", UNSIGNED(holder->share_count - SHOWN_SHARES), " other site(s)\n");
    }
    if (holder->step_count != 0) {
        write_indent(out, indent + 1);
        write_text(out, "For example: ");
        write_chain(out, holder_at(descent, 0), holder);
    }
}

void pfa_write_holders_section(struct report *report)
{
    const struct profalloc_scan *scan = report->snapshot->scan;
    if (!scan || scan->holder_count == 0)
        return;
    pfa_write_title(report, "Holders");
    write_text(report->out,
               "What would be out of reach without each root; indented, the parts of that.\n"
               "In a chain, +N is the offset of the pointer that leads on.\n");
    write_field_advice(report, "");
    struct descent descent = start_descent(scan, report->most_rows, SECTION_PART);
    size_t indents[DEEPEST_LEVEL + 1] = { 0 };
    while (next_holder(&descent)) {
        /* A size is told nowhere else. */
        bool is_shown = !adds_nothing(&descent) || is_of_kind(descent.holder, "size");
        indents[descent.depth + 1] = indents[descent.depth] + is_shown;
        if (descent.depth == 0)
            write_char(report->out, '\n');
        if (is_shown)
            write_details(report, &descent, indents[descent.depth] * 2);
    }
    if (report->most_rows < scan->holder_count) {
        SAY(report->out, "\n", UNSIGNED(scan->holder_count - report->most_rows),
            " other holder(s)");
        pfa_write_chunks(report->out, ": ", other_roots(scan, report->most_rows), "\n");
    }
    write_char(report->out, '\n');
}
