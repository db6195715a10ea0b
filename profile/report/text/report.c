/* What the sections of a text report share. */
#include "profile/report/text/report.h"

#include "profile/inspect/symbols/languages.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/stack.h"
#include "profile/support/math.h"

#include <errno.h>

enum {
    DRAFT_CAPACITY = 16 * KIB,
    TRUSTED_SAMPLES = 30,
    NEGLIGIBLE_PART = 100000,
    NOTABLE_OVERSHOOT = 4, /* a margin passes the total by one part in this many */
    BRIEF_FRAMES = 6,      /* from the origin outwards */
    /* Three times the rate goes unsampled with probability exp(-3), which is 5%. */
    UNSEEN_INTERVALS = 3,
};

struct frame_text {
    const char *text; /* NULL until first written */
    size_t length;
};

static int refuse_long_draft(struct writer *writer, const char *bytes, size_t size)
{
    (void)writer, (void)bytes, (void)size;
    return ENOBUFS;
}

/* A run at rate 1 that was paused, or lost samples, is incomplete but holds no estimate. */
static bool holds_estimates(const struct profalloc_snapshot *snapshot)
{
    const struct profalloc_usage *total = snapshot->total;
    bool has_margins = total->live.bytes_margin > 0 || total->allocated.bytes_margin > 0;
    bool is_incomplete = snapshot->has_gaps || snapshot->lost_samples || !snapshot->sample_rate;
    return !snapshot->is_exact && (has_margins || snapshot->sample_rate > 1 || !is_incomplete);
}

bool pfa_open_report(struct report *report, struct writer *out,
                     const struct profalloc_snapshot *snapshot, struct arena *scratch)
{
    snapshot = pfa_merge_alike_sites(scratch, snapshot);
    *report = (struct report){
        .out = out,
        .snapshot = snapshot,
        .scratch = scratch,
        .is_sampled = holds_estimates(snapshot),
        .most_rows = SIZE_MAX,
        .sites = ARENA_NEW(scratch, struct site_state, snapshot->site_count),
        .frame_texts = ARENA_NEW(scratch, struct frame_text, snapshot->frame_count),
        .draft = { .buffer = ARENA_NEW(scratch, char, DRAFT_CAPACITY),
                   .capacity = DRAFT_CAPACITY,
                   .sink = refuse_long_draft },
    };
    return !scratch->has_failed;
}

const char *pfa_keep_draft(struct report *report)
{
    struct writer *draft = &report->draft;
    bool is_lost = draft->error != 0 || report->scratch->has_failed;
    const char *text =
        is_lost ? NULL : pfa_arena_copy_text(report->scratch, draft->buffer, draft->used);
    draft->used = 0;
    draft->error = 0;
    return text;
}

void pfa_write_title(struct report *report, const char *title)
{
    SAY(report->out, "== ", title, " ==\n\n");
}

static void write_sampling(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    double rate = (double)snapshot->sample_rate;
    write_text(out, "Figures are sampled estimates");
    if (rate > 1)
        SAY(out, " (rate ", HUMAN_SIZE(rate), ")");
    write_text(out, "; PROFALLOC_SAMPLE_RATE=1 records all.\n");
    if (!snapshot->is_counted && snapshot->total->live.samples == 0 && rate > 1)
        SAY(out, "No live allocation was sampled; up to ", HUMAN_SIZE(UNSEEN_INTERVALS * rate),
            " can go unseen at the 95% margin.\n");
    else if (!snapshot->is_counted && snapshot->total->live.bytes_margin < rate && rate > 1)
        SAY(out, "+/- is the 95% margin, ~ a rough one; up to ",
            HUMAN_SIZE(UNSEEN_INTERVALS * rate), " more can be live unseen.\n");
    else
        write_text(out, "+/- is the 95% margin; ~ marks a rough one, from few samples.\n");
}

static void write_folding(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    if (snapshot->folded_samples == 0)
        return;
    uint64_t shortened = 0;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        if (snapshot->sites[i]->stack->is_folded)
            shortened += snapshot->sites[i]->usage->allocated.samples;
    }
    SAY(report->out, "Folded to save memory: ", UNSIGNED(snapshot->folded_samples),
        " freed sample(s) lost their thread");
    if (shortened != 0)
        SAY(report->out, ",\nand ", UNSIGNED(shortened), " of them their outer frames");
    write_text(report->out, ". Totals are whole.\n");
}

bool pfa_write_unseen_heap(struct report *report)
{
    const char *module = report->snapshot->other_malloc;
    if (!module)
        return false;
    write_text(report->out, "profalloc cannot see this program's heap: its malloc comes from ");
    pfa_write_name(report->out, module);
    write_text(report->out,
               ".\nLink the program without that allocator, or preload profalloc before it.\n");
    return true;
}

void pfa_write_basis(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    if (pfa_write_unseen_heap(report))
        return;
    if (report->is_sampled)
        write_sampling(report);
    else if (snapshot->is_exact)
        write_text(out, "Figures are exact: every allocation was recorded.\n");
    else if (snapshot->sample_rate != 0 || snapshot->site_count != 0)
        write_text(out, "Figures are exact for the allocations that were recorded.\n");

    if (snapshot->sample_rate == 0)
        write_text(out, "Warning: sampling is off (the rate is 0); "
                        "what is allocated meanwhile is in no figure.\n");
    else if (snapshot->has_gaps)
        write_text(out, "Warning: sampling was off for a time; "
                        "what was allocated then is in no figure.\n");
    if (snapshot->lost_samples != 0)
        SAY(out, "Warning: ", UNSIGNED(snapshot->lost_samples),
            " sample(s) were lost for want of memory, and are in no figure.\n");
    if (snapshot->lost_stacks != 0)
        SAY(out, "Warning: the stacks of ", UNSIGNED(snapshot->lost_stacks),
            " sample(s) were lost; one site without frames stands for them.\n");
    write_folding(report);
}

const char *pfa_roughness(const struct profalloc_amount *amount)
{
    /* A few heavy samples among many light ones give a wider margin than that many equal ones. */
    double widest = __builtin_fabs(amount->bytes) * 2 / square_root(TRUSTED_SAMPLES);
    bool is_rough = amount->samples < TRUSTED_SAMPLES || amount->bytes_margin > widest;
    return is_rough ? "~" : "";
}

static bool is_unsampled(const struct profalloc_amount *amount)
{
    return amount->samples == 0 && amount->bytes_margin == 0;
}

/* A figure, and the upper end of its total's margin. */
struct estimate {
    double value, margin, ceiling;
};

static struct margin margin_of(const struct profalloc_amount *amount, struct estimate estimate,
                               struct figure (*format)(double), bool is_change)
{
    double value = estimate.value, margin = estimate.margin, top = value + margin;
    struct margin result = { .is_zero = pfa_round(margin) == 0 };
    bool is_wide = !result.is_zero && pfa_round(margin) >= pfa_round(value);
    bool is_upper = is_wide && !is_change;
    bool is_lower = !is_wide && estimate.ceiling >= value &&
                    (top - estimate.ceiling) * NOTABLE_OVERSHOOT > estimate.ceiling;
    result.is_bound = is_upper || is_lower;
    struct figure figure = format(is_upper   ? LESSER(top, GREATER(estimate.ceiling, value))
                                  : is_lower ? value - margin
                                             : margin);
    const char *mark = result.is_zero || result.is_bound ? "" : pfa_roughness(amount);
    struct writer cell = { .buffer = result.in_table.text, .capacity = sizeof figure.text - 1 },
                  prose = { .buffer = result.in_prose.text, .capacity = sizeof figure.text - 1 };
    bool is_unknown = is_unsampled(amount) && value == 0;
    SAY(&cell, is_upper ? "max " : is_lower ? "min " : mark, is_unknown ? "-" : figure.text);
    SAY(&prose, is_upper ? " at most " : is_lower ? " at least " : " +/- ", mark, figure.text);
    return result;
}

/* A block of many times the rate is all but certain to be sampled. */
struct margin pfa_bytes_margin(const struct profalloc_amount *amount,
                               const struct profalloc_amount *total, bool is_change)
{
    double margin =
        amount->bytes_margin * NEGLIGIBLE_PART < amount->bytes ? 0 : amount->bytes_margin;
    struct estimate estimate = { amount->bytes, margin, total->bytes + total->bytes_margin };
    return margin_of(amount, estimate, pfa_figure_size, is_change);
}

struct margin pfa_count_margin(const struct profalloc_amount *amount,
                               const struct profalloc_amount *total, bool is_change)
{
    struct estimate estimate = { amount->count, amount->count_margin,
                                 total->count + total->count_margin };
    return margin_of(amount, estimate, pfa_figure_whole, is_change);
}

void pfa_write_margins(const struct report *report, struct writer *out,
                       const struct profalloc_amount *amount, const struct profalloc_amount *total)
{
    struct margin bytes = pfa_bytes_margin(amount, total, false);
    struct margin count = pfa_count_margin(amount, total, false);
    bool is_empty = is_unsampled(amount) && amount->count == 0;
    write_text(out, HUMAN_SIZE(amount->bytes));
    if (report->is_sampled && !is_empty)
        SAY(out, bytes.is_bound ? "," : "", bytes.in_prose.text, "; count", count.in_prose.text);
}

static void write_estimate(struct report *report, const struct profalloc_amount *amount,
                           const struct profalloc_amount *total, bool is_change)
{
    struct margin margin = pfa_bytes_margin(amount, total, is_change);
    write_text(report->out, HUMAN_SIZE(amount->bytes));
    if (report->is_sampled && !margin.is_zero)
        SAY(report->out, margin.is_bound ? "," : "", margin.in_prose.text);
}

void pfa_write_estimate(struct report *report, const struct profalloc_amount *amount,
                        bool is_change)
{
    write_estimate(report, amount, amount, is_change);
}

void pfa_write_amount(struct report *report, const struct profalloc_amount *amount,
                      const struct profalloc_amount *total)
{
    struct writer *out = report->out;
    const struct profalloc_usage *heap = report->snapshot->total;
    bool is_change = amount == &heap->change;
    bool is_counted = report->snapshot->is_counted && (is_change || amount == &heap->live);
    total = total ? total : amount;
    if (report->is_sampled && !is_counted && is_unsampled(amount) && amount->bytes == 0) {
        write_text(out, "none sampled");
        return;
    }
    SAY(out, WHOLE(amount->bytes), " bytes (");
    write_estimate(report, amount, total, is_change);
    SAY(out, ") in ", WHOLE(amount->count));
    struct margin margin = pfa_count_margin(amount, total, is_change);
    bool has_margin = report->is_sampled && !margin.is_zero;
    SAY(out, has_margin && !margin.is_bound ? margin.in_prose.text : "", " allocation(s)");
    if (has_margin && margin.is_bound)
        SAY(out, ",", margin.in_prose.text);
}

void pfa_write_site_number(struct report *report, struct writer *out,
                           const struct profalloc_site *site)
{
    SAY(out, "S", UNSIGNED(site->index + 1));
    report->sites[site->index].is_named = true;
}

void pfa_write_origin(struct report *report, struct writer *out,
                      const struct profalloc_stack *stack)
{
    const struct profalloc_frame *origin = pfa_origin_of(stack);
    if (origin && origin->function && stack->is_unsampled)
        pfa_write_name(out, origin->function);
    else if (!origin && stack->is_folded)
        write_text(out, "(many stacks)");
    else
        pfa_write_short_frame(out, origin);
    pfa_note_if_unnamed(report, origin);
}

void pfa_write_site_origin(struct report *report, struct writer *out,
                           const struct profalloc_site *site)
{
    if (site->program) {
        write_char(out, '[');
        pfa_write_name(out, site->program);
        write_text(out, "] ");
    }
    pfa_write_origin(report, out, site->stack);
}

void pfa_write_site_name(struct report *report, struct writer *out,
                         const struct profalloc_site *site)
{
    if (report->origins.by_line.count == 0) {
        for (size_t i = 0; i < report->snapshot->site_count; i++)
            pfa_note_origin(report->scratch, &report->origins, report->snapshot->sites[i]->stack);
    }
    if (report->numbers_sites) {
        pfa_write_site_number(report, out, site);
        write_char(out, ' ');
    }
    if (site->stack->is_folded)
        write_text(out, "[folded] ");
    pfa_write_site_origin(report, out, site);
    const struct profalloc_frame *caller = pfa_telling_caller(&report->origins, site->stack);
    if (caller) {
        write_text(out, " <- ");
        pfa_write_short_frame(out, caller);
    }
}

/* Stacks share most of their frames, so each is escaped and formatted once. */
static void write_frame(struct report *report, const struct profalloc_frame *frame)
{
    struct frame_text *kept = &report->frame_texts[frame->index];
    if (!kept->text) {
        pfa_write_frame(&report->draft, frame);
        kept->length = report->draft.used;
        kept->text = pfa_keep_draft(report);
    }
    if (kept->text)
        pfa_write_bytes(report->out, kept->text, kept->length);
    else
        pfa_write_frame(report->out, frame);
}

void pfa_write_report_stack(struct report *report, const struct profalloc_stack *stack)
{
    if (stack && stack->is_unsampled) {
        write_text(report->out, "    ");
        pfa_write_origin(report, report->out, stack);
        write_text(report->out, "\n\n");
        return;
    }
    for (size_t i = 0; stack && i < stack->frame_count; i++) {
        pfa_write_frame_number(report->out, i);
        write_frame(report, stack->frames[i]);
    }
    pfa_write_stack_end(report->out, stack);
    write_char(report->out, '\n');
}

void pfa_write_brief_stack(struct report *report, const struct profalloc_stack *stack)
{
    size_t origin = pfa_origin_number(stack), shown = 0;
    for (size_t i = origin; i < stack->frame_count; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        if (i != origin && pfa_is_background(stack, frame))
            continue;
        if (shown++ == BRIEF_FRAMES) {
            SAY(report->out, "    (", UNSIGNED(stack->frame_count - i),
                " outer frame(s) left out)\n");
            return;
        }
        pfa_write_frame_number(report->out, i);
        write_frame(report, frame);
        if (frame->function && strcmp(frame->function, "main") == 0)
            return;
    }
    pfa_write_stack_end(report->out, stack);
}

void pfa_write_site_stack(struct report *report, const struct profalloc_site *site)
{
    pfa_write_report_stack(report, site->stack);
    pfa_note_if_unnamed(report, pfa_origin_of(site->stack));
    report->sites[site->index].is_stack_shown = true;
}
