/* A snapshot's moments: when the peak was reached, and the heap over time. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/record/timeline.h"

static void add_moment(struct draft *draft, struct list *list, uint64_t time, double bytes,
                       const struct profalloc_site *site)
{
    struct profalloc_moment *moment = ARENA_NEW(&draft->arena, struct profalloc_moment, 1);
    if (moment && pfa_list_append(&draft->arena, list, moment))
        *moment = (struct profalloc_moment){ seconds_since_start(draft, time), bytes, site };
}

static bool is_earlier(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_moment *)a)->time < ((const struct profalloc_moment *)b)->time;
}

static const struct profalloc_moment *const *in_order(struct draft *draft, struct list *list,
                                                      size_t *count)
{
    pfa_sort(&draft->arena, list->items, list->count, is_earlier, NULL);
    *count = list->count;
    return (const struct profalloc_moment *const *)list->items;
}

void pfa_draft_add_moments(struct draft *draft)
{
    struct list peaks = { 0 }, points = { 0 };
    uint64_t peak_time = UINT64_MAX;
    for (size_t i = 0; i < draft->sites.count; i++) {
        const struct site_row *row = draft->sites.items[i];
        if (row->reached_peak_at != 0) {
            add_moment(draft, &peaks, row->reached_peak_at, (double)draft->peak, &row->site);
            peak_time = LESSER(peak_time, row->reached_peak_at);
        }
    }
    draft->snapshot.peaks = in_order(draft, &peaks, &draft->snapshot.peak_count);

    struct census *census = draft->census;
    struct timeline *timeline = &census->timeline;
    pfa_timeline_fill(timeline, census_elapsed(census, census->now), census->peak.live);
    for (size_t i = 0; i < timeline->count; i++) {
        uint64_t time = census->origin + i * timeline->spacing;
        if (time < census->now)
            add_moment(draft, &points, time, (double)LESSER(timeline->bytes[i], draft->peak), NULL);
    }
    /* The peak may well fall between two points. */
    if (peak_time < census->now)
        add_moment(draft, &points, peak_time, (double)draft->peak, NULL);
    add_moment(draft, &points, census->now, draft->total.live.bytes, NULL);
    draft->snapshot.timeline = in_order(draft, &points, &draft->snapshot.timeline_count);
}
