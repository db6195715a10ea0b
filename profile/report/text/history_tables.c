/* The sections on the heap over time: its peak, its growth, and how long allocations last. */
#include "profile/report/text/ranking.h"
#include "profile/report/text/sections.h"

static const struct layout holders_table = {
    "What each site held at the peak:",
    .columns = { COLUMN(AMOUNT, "At peak", at_peak), COLUMN(SHARE, "Share", at_peak) },
};

void pfa_write_peak_section(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    struct writer *out = report->out;
    if (snapshot->peak_count == 0)
        return;
    const struct profalloc_moment *first = snapshot->peaks[0];
    pfa_write_title(report, "Peak");
    SAY(out, "Peak: ", WHOLE(first->bytes), " bytes (", HUMAN_SIZE(first->bytes), ") at ",
        TIME(first->time), " in process ", WHOLE((double)snapshot->peak_process_id),
        snapshot->peak_process_id == snapshot->process_id ? "\n" : ", before the fork\n");
    write_char(out, '\n');
    pfa_write_rows(report, pfa_site_rows(report), &holders_table);

    size_t shown = LESSER(snapshot->peak_count, report->most_rows);
    for (size_t i = 0; i < shown; i++) {
        const struct profalloc_moment *peak = snapshot->peaks[i];
        if (!peak->site)
            continue;
        SAY(out, i == 0 ? "Reached at " : "Reached again at ", TIME(peak->time), " by ");
        pfa_write_site_name(report, out, peak->site);
        write_char(out, '\n');
        pfa_write_site_stack(report, peak->site);
    }
    if (shown < snapshot->peak_count)
        SAY(out, "(", UNSIGNED(snapshot->peak_count - shown),
            " more site(s) that reached it left out)\n\n");
}

static double score_change(const struct profalloc_usage *usage)
{
    bool has_changed = pfa_round(usage->change.bytes) != 0 || pfa_round(usage->change.count) != 0;
    return has_changed ? __builtin_fabs(usage->change.bytes) : UNRANKED;
}

static double score_since_mark(const struct profalloc_usage *usage)
{
    if (usage->allocated_since_mark.count == 0)
        return UNRANKED;
    return pfa_score_held(&usage->live_since_mark, &usage->allocated_since_mark);
}

static const struct layout change_table = {
    "Live now minus live at the mark, largest change either way first:",
    score_change,
    .columns = { COLUMN(AMOUNT, "Change", change) },
};

static const struct layout since_mark_table = {
    "Allocated since the mark, and what of that is still live:",
    score_since_mark,
    .columns = { COLUMN(AMOUNT, "Still live", live_since_mark),
                 COLUMN(SMALL_AMOUNT, "Allocated", allocated_since_mark) },
};

void pfa_write_growth_section(struct report *report)
{
    const struct profalloc_snapshot *snapshot = report->snapshot;
    if (snapshot->mark_time == 0)
        return;
    pfa_write_title(report, "Growth since the mark");
    SAY(report->out, "The mark was set at ", TIME(snapshot->mark_time), ", ",
        DURATION(snapshot->time - snapshot->mark_time), " ago.\nAllocated since: ");
    pfa_write_amount(report, &snapshot->total->allocated_since_mark, NULL);
    write_text(report->out, "\nStill live:      ");
    pfa_write_amount(report, &snapshot->total->live_since_mark, NULL);
    write_text(report->out, "\n\n");
    pfa_write_rows(report, pfa_site_rows(report), &change_table);
    pfa_write_rows(report, pfa_site_rows(report), &since_mark_table);
}

static double score_allocation_count(const struct profalloc_usage *usage)
{
    return usage->allocated.count > 0 ? usage->allocated.count : UNRANKED;
}

static double score_lifetime(const struct profalloc_usage *usage)
{
    return usage->allocated.samples > usage->live.samples ? usage->mean_lifetime : UNRANKED;
}

static const struct layout churn_table = {
    "Most allocations made:",
    score_allocation_count,
    .columns = { COLUMN(AMOUNT, "Allocated", allocated), COLUMN(KEPT, "Kept", live),
                 COLUMN(DURATION, "Lifetime", mean_lifetime) },
};

static const struct layout lifetime_table = {
    "Longest lifetime:",
    score_lifetime,
    .columns = { COLUMN(DURATION, "Lifetime", mean_lifetime), COLUMN(KEPT, "Kept", live),
                 COLUMN(AMOUNT, "Allocated", allocated) },
};

static const struct layout age_table = {
    "Age of what is live:",
    .columns = { COLUMN(AMOUNT, "Live bytes", live), COLUMN(KEPT, "Kept", live),
                 COLUMN(DURATION, "Mean age", mean_age), COLUMN(DURATION, "Oldest", oldest_age) },
};

void pfa_write_churn_section(struct report *report)
{
    pfa_write_title(report, "Churn and age");
    write_text(report->out,
               "Kept is the share of allocations still live; lifetime is the mean of those freed.\n"
               "What grows steadily has a mean age of about half its oldest. A table "
               "built\nonce is all of one age. A cache frees too, after a long lifetime; a "
               "temporary, at once.\n");
    if (report->is_sampled)
        write_text(report->out, "Times come from the samples, so the true oldest can be older.\n");
    write_char(report->out, '\n');
    pfa_write_rows(report, pfa_site_rows(report), &age_table);
    pfa_write_rows(report, pfa_site_rows(report), &churn_table);
    pfa_write_rows(report, pfa_site_rows(report), &lifetime_table);
}
