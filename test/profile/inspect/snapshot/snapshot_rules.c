/* What holds of every snapshot, whatever was sampled: rows add up, and no part exceeds its whole.
 */
#include "test/profile/inspect/snapshot/trials.h"

#include <math.h>

#define AT_MOST(a, b) REQUIRE((a) <= (b) + 0.01 + 1e-9 * fabs(b))

char *flaw;

static const struct profalloc_amount *amount_at(const struct profalloc_usage *usage, size_t place)
{
    const struct profalloc_amount *const amounts[] = {
        &usage->live,
        &usage->allocated,
        &usage->live_since_mark,
        &usage->allocated_since_mark,
        &usage->change,
        &usage->at_peak,
        &usage->pinned,
        &usage->unreachable,
        &usage->directly_unreachable,
    };
    return place < COUNT_OF(amounts) ? amounts[place] : NULL;
}

static void check_row(const struct profalloc_usage *row, const struct profalloc_usage *total)
{
    AT_MOST(row->directly_unreachable.bytes, row->unreachable.bytes);
    AT_MOST(row->unreachable.bytes, row->live.bytes);
    AT_MOST(row->unreachable.count, row->live.count);
    AT_MOST(row->live_since_mark.bytes, row->live.bytes);
    AT_MOST(row->live.bytes, row->allocated.bytes);
    AT_MOST(row->live.count, row->allocated.count);
    AT_MOST(row->at_peak.bytes, row->allocated.bytes);
    AT_MOST(row->untouched, row->live.bytes);
    AT_MOST(row->live.count_margin, total->live.count);
    AT_MOST(row->unreachable.count_margin, total->unreachable.count);
    const struct profalloc_amount *leak = &row->unreachable, *all = &total->unreachable;
    AT_MOST(leak->bytes_margin, fmax(leak->bytes, all->bytes + all->bytes_margin - leak->bytes));
    AT_MOST((double)row->live.samples, row->live.count);
    REQUIRE(row->mean_age <= row->oldest_age && row->smallest_live <= row->largest_live);
    for (size_t i = 0; amount_at(row, i); i++)
        REQUIRE(amount_at(row, i)->bytes_margin >= 0 && amount_at(row, i)->count_margin >= 0);
}

static void check_table(const struct profalloc_usage *const *rows, size_t count,
                        const struct profalloc_usage *sum, const struct profalloc_usage *total)
{
    for (size_t place = 0; amount_at(sum, place); place++) {
        double bytes = amount_at(sum, place)->bytes, chunks = amount_at(sum, place)->count;
        for (size_t i = 0; i < count; i++) {
            bytes -= amount_at(rows[i], place)->bytes;
            chunks -= amount_at(rows[i], place)->count;
        }
        REQUIRE(fabs(bytes) < 0.5 && fabs(chunks) < 0.01);
    }
    for (size_t i = 0; i < count; i++)
        check_row(rows[i], total);
}

#define CHECK_TABLE(items, count, sum)                      \
    do {                                                    \
        static const struct profalloc_usage *rows[1 << 14]; \
        for (size_t row = 0; row < (count); row++)          \
            rows[row] = (items)[row]->usage;                \
        check_table(rows, count, sum, snapshot->total);     \
    } while (0)

static void check_histogram(const struct profalloc_bucket *const *bars, size_t count,
                            const struct profalloc_usage *sum)
{
    double live = sum->live.bytes, allocated = sum->allocated.bytes;
    for (size_t i = 0; i < count; i++) {
        live -= bars[i]->live.bytes;
        allocated -= bars[i]->allocated.bytes;
    }
    REQUIRE(fabs(live) < 0.5 && fabs(allocated) < 0.5);
}

void check_sites(const struct profalloc_snapshot *snapshot)
{
    CHECK_TABLE(snapshot->sites, snapshot->site_count, snapshot->total);
}

void check_snapshot(const struct profalloc_snapshot *snapshot)
{
    const struct profalloc_usage *total = snapshot->total;
    check_row(total, total);
    AT_MOST(total->live.bytes, total->at_peak.bytes);
    REQUIRE(total->live.count_margin < 0.01);
    check_sites(snapshot);
    CHECK_TABLE(snapshot->types, snapshot->type_count, total);
    CHECK_TABLE(snapshot->threads, snapshot->thread_count, total);
    check_histogram(snapshot->buckets, snapshot->bucket_count, total);
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        CHECK_TABLE(site->parts, site->part_count, site->usage);
        check_histogram(site->buckets, site->bucket_count, site->usage);
    }
    for (size_t i = 0; i < snapshot->timeline_count; i++)
        AT_MOST(snapshot->timeline[i]->bytes, total->at_peak.bytes + 1);
}
