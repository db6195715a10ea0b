/* What the sections of a text report share. */
#include "profile/report/text/report.h"

#include "profile/report/text/stack.h"
#include "profile/support/math.h"

#include <errno.h>

enum {
    DRAFT_CAPACITY = 16 * KIB,
    TRUSTED_SAMPLES = 30,
    NEGLIGIBLE_PART = 100000,
    BRIEF_FRAMES = 5, /* from the origin outwards */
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
    if (snapshot->total->live.samples == 0 && rate > 1)
        SAY(out, "No live allocation was sampled; up to ", HUMAN_SIZE(UNSEEN_INTERVALS * rate),
            " can go unseen at the 95% margin.\n");
    else if (snapshot->total->live.bytes_margin < rate && rate > 1)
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

void pfa_write_basis(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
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

bool pfa_has_margin(const struct report *report, const struct profalloc_amount *amount)
{
    return report->is_sampled && !is_unsampled(amount);
}

struct figure pfa_figure_margin(const struct profalloc_amount *amount, struct figure margin)
{
    if (is_unsampled(amount))
        return (struct figure){ "-" };
    struct figure marked = { 0 };
    struct writer out = { .buffer = marked.text, .capacity = sizeof marked.text - 1 };
    bool is_zero = margin.text[0] == '0';
    SAY(&out, is_zero ? "" : pfa_roughness(amount), margin.text);
    return marked;
}

/* A block of many times the rate is all but certain to be sampled. */
static double bytes_margin(const struct profalloc_amount *amount)
{
    return amount->bytes_margin * NEGLIGIBLE_PART < amount->bytes ? 0 : amount->bytes_margin;
}

struct figure pfa_figure_bytes_margin(const struct profalloc_amount *amount)
{
    return pfa_figure_margin(amount, pfa_figure_size(bytes_margin(amount)));
}

void pfa_write_estimate(struct report *report, const struct profalloc_amount *amount)
{
    write_text(report->out, HUMAN_SIZE(amount->bytes));
    if (report->is_sampled && pfa_round(bytes_margin(amount)) != 0)
        SAY(report->out, " +/- ", BYTES_MARGIN(amount));
}

void pfa_write_amount(struct report *report, const struct profalloc_amount *amount)
{
    struct writer *out = report->out;
    if (report->is_sampled && is_unsampled(amount) && amount->bytes == 0) {
        write_text(out, "none sampled");
        return;
    }
    SAY(out, WHOLE(amount->bytes), " bytes (");
    pfa_write_estimate(report, amount);
    SAY(out, ") in ", WHOLE(amount->count));
    if (report->is_sampled && pfa_round(amount->count_margin) != 0)
        SAY(out, " +/- ", COUNT_MARGIN(amount));
    write_text(out, " allocation(s)");
}

void pfa_write_left_out(struct report *report, size_t shown, size_t count, const char *noun)
{
    if (shown < count)
        SAY(report->out, "(", UNSIGNED(count - shown), " more ", noun,
            " left out; a .json dump has all)\n");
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
    if (!origin && stack->is_folded)
        write_text(out, "(many stacks)");
    else
        pfa_write_short_frame(out, origin);
    pfa_note_if_unnamed(report, origin);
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
    pfa_write_origin(report, out, site->stack);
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
    size_t first = 0, end = stack ? stack->frame_count : 0;
    if (report->is_brief && end > BRIEF_FRAMES) {
        first = pfa_origin_number(stack);
        end = LESSER(end, first + BRIEF_FRAMES);
    }
    for (size_t i = first; i < end; i++) {
        pfa_write_frame_number(report->out, i);
        write_frame(report, stack->frames[i]);
    }
    if (stack && end - first < stack->frame_count)
        SAY(report->out, "    (", UNSIGNED(stack->frame_count - (end - first)),
            " other frame(s) left out)\n");
    else
        pfa_write_stack_end(report->out, stack);
    write_char(report->out, '\n');
}

void pfa_write_site_stack(struct report *report, const struct profalloc_site *site)
{
    pfa_write_report_stack(report, site->stack);
    pfa_note_if_unnamed(report, pfa_origin_of(site->stack));
    report->sites[site->index].is_stack_shown = true;
}
