/* Sites with their stacks: the live heap in AddressSanitizer's line shapes, then the rest. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

enum { WHOLE_HEAP = 100 };

/* Ends one of AddressSanitizer's lines with what that lacks. */
static void write_ending(struct report *report, const struct profalloc_amount *live)
{
    write_text(report->out, " [");
    pfa_write_margins(report, report->out, live, &report->snapshot->total->live);
    if (report->is_sampled)
        SAY(report->out, "; ", UNSIGNED(live->samples), " sample(s)");
    write_char(report->out, ']');
}

static void write_header(struct report *report, unsigned percent)
{
    const struct profalloc_amount *live = &report->snapshot->total->live;
    SAY(report->out, "Live Heap Allocations: ", WHOLE(live->bytes), " bytes from ",
        WHOLE(live->count), " allocations; showing top ", UNSIGNED(percent), "%");
    write_ending(report, live);
    write_char(report->out, '\n');
}

static void write_site(struct report *report, const struct profalloc_site *site)
{
    const struct profalloc_amount *live = &site->usage->live;
    SAY(report->out, WHOLE(live->bytes), " byte(s) (",
        UNSIGNED(pfa_percent(live->bytes, report->snapshot->total->live.bytes)), "%) in ",
        WHOLE(live->count), " allocation(s)");
    write_ending(report, live);
    if (report->numbers_sites)
        SAY(report->out, " S", UNSIGNED(site->index + 1));
    write_char(report->out, '\n');
    pfa_write_site_stack(report, site);
}

/* The snapshot has the sites in order already. */
static void write_sites(struct report *report, size_t most_sites)
{
    size_t shown = 0, left_out = 0;
    double bytes_left_out = 0;
    for (size_t i = 0; i < report->snapshot->site_count && report->out->error == 0; i++) {
        const struct profalloc_site *site = report->snapshot->sites[i];
        if (pfa_score_amount(&site->usage->live) < 0)
            continue;
        if (shown < most_sites) {
            write_site(report, site);
            shown++;
        } else {
            bytes_left_out += site->usage->live.bytes;
            left_out++;
        }
    }
    if (left_out != 0)
        SAY(report->out, "(", UNSIGNED(left_out), " more site(s) left out, which hold ",
            HUMAN_SIZE(bytes_left_out), ")\n\n");
}

/* AddressSanitizer rounds the share down before it compares, so its 0 can print many sites. */
static size_t count_sites_to_pass(const struct profalloc_snapshot *snapshot, unsigned percent)
{
    double shown_bytes = 0, total = snapshot->total->live.bytes;
    if (percent == 0)
        return 1;
    for (size_t i = 0; i < snapshot->site_count && percent < WHOLE_HEAP; i++) {
        shown_bytes += snapshot->sites[i]->usage->live.bytes;
        if (shown_bytes * WHOLE_HEAP > total * percent)
            return i + 1;
    }
    return SIZE_MAX;
}

void pfa_write_profile(struct report *report, unsigned percent)
{
    write_header(report, LESSER(percent, WHOLE_HEAP));
    pfa_write_basis(report);
    write_sites(report, count_sites_to_pass(report->snapshot, percent));
    pfa_write_unnamed_modules(report);
}

void pfa_write_live_section(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    if (pfa_score_amount(&snapshot->total->live) < 0)
        return;
    pfa_write_title(report, "Live sites");
    double shown_bytes = 0;
    for (size_t i = 0; i < LESSER(snapshot->site_count, report->most_rows); i++)
        shown_bytes += snapshot->sites[i]->usage->live.bytes;
    write_header(report, pfa_percent(shown_bytes, snapshot->total->live.bytes));
    write_sites(report, report->most_rows);
}

void pfa_write_other_stacks_section(struct report *report)
{
    bool has_title = false;
    for (size_t i = 0; i < report->snapshot->site_count; i++) {
        const struct profalloc_site *site = report->snapshot->sites[i];
        if (!report->sites[i].is_named || report->sites[i].is_stack_shown)
            continue;
        if (!has_title)
            pfa_write_title(report, "Stacks of the other sites named above");
        has_title = true;
        pfa_write_site_name(report, report->out, site);
        write_char(report->out, '\n');
        pfa_write_site_stack(report, site);
    }
}
