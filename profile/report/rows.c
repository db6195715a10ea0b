/* Groups sites by their source line or by how their stacks read, and sums them. */
#include "profile/report/rows.h"

#include "profile/inspect/snapshot/command_results.h"
#include "profile/support/math.h"

static const size_t measures[] = {
    MEASURE(live),
    MEASURE(allocated),
    MEASURE(live_since_mark),
    MEASURE(allocated_since_mark),
    MEASURE(change),
    MEASURE(at_peak),
    MEASURE(pinned),
    MEASURE(unreachable),
    MEASURE(directly_unreachable),
};

static struct profalloc_amount *amount_at(const struct profalloc_usage *usage, size_t measure)
{
    return (void *)((const char *)usage + measure);
}

static double margin_of_rest(double whole, double part)
{
    return square_root(whole * whole - part * part);
}

struct profalloc_amount pfa_measure(const struct profalloc_usage *usage, size_t measure)
{
    if (measure == RESIDENT) {
        struct profalloc_amount resident = usage->live;
        resident.bytes -= LESSER(usage->untouched, resident.bytes);
        return resident;
    }
    if (measure != INDIRECT_LEAK)
        return *amount_at(usage, measure);
    struct profalloc_amount all = usage->unreachable, direct = usage->directly_unreachable;
    if (all.count - direct.count < 0.5)
        return (struct profalloc_amount){ 0 };
    return (struct profalloc_amount){ all.bytes - direct.bytes, all.count - direct.count,
                                      margin_of_rest(all.bytes_margin, direct.bytes_margin),
                                      margin_of_rest(all.count_margin, direct.count_margin),
                                      all.samples - direct.samples };
}

void pfa_finish_usage(struct profalloc_usage *sum, const struct profalloc_usage *total)
{
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        struct profalloc_amount *part = amount_at(sum, measures[i]);
        const struct profalloc_amount *whole = amount_at(total, measures[i]);
        /* A saved profile has rounded each row. */
        if (part->samples == whole->samples &&
            __builtin_fabs(part->bytes - whole->bytes) < 1 + (double)part->samples / 2)
            *part = *whole;
    }
}

const struct profalloc_frame *pfa_origin_of(const struct profalloc_stack *stack)
{
    return stack->origin ? stack->origin : stack->heading;
}

static uint64_t mix(uint64_t key, uint64_t word)
{
    return hash_word(key ^ key >> 32) + word;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    for (; text && *text; text++)
        key = mix(key, (unsigned char)*text);
    return key;
}

/* Not the address: a line that was inlined or instantiated has one for each use. */
uint64_t pfa_line_key(const struct profalloc_frame *frame)
{
    if (!frame)
        return 0;
    if (frame->file && frame->line != 0)
        return mix_text(frame->line, frame->full_path ? frame->full_path : frame->file);
    /* A JIT compiles one function again and again. */
    if (!frame->module)
        return mix_text(frame->symbol ? mix_text(0, frame->full_path) : frame->address,
                        frame->function);
    return mix_text(frame->function ? mix_text(0, frame->function) : frame->offset,
                    frame->module->path);
}

/* What tells sites apart besides their frames. */
static uint64_t kind_key(const struct profalloc_site *site)
{
    return mix_text(site->stack->frame_count == 0 && site->stack->is_folded, site->program);
}

static uint64_t frame_key(const struct profalloc_frame *frame)
{
    uint64_t place = frame->module ? frame->offset : frame->address;
    return mix(mix_text(pfa_line_key(frame), frame->function), frame->line != 0 ? 0 : place);
}

/* `keys` has one for each site. Groups come in the order of their first sites. */
static struct list group_sites(struct arena *arena, const struct profalloc_snapshot *snapshot,
                               const uint64_t *keys)
{
    struct arena temporary = { 0 };
    struct map by_key = { 0 };
    struct list groups = { 0 };
    for (size_t i = 0; i < snapshot->site_count; i++) {
        struct site_group *group = pfa_map_get(&by_key, keys[i]);
        if (!group && (!(group = ARENA_NEW(arena, struct site_group, 1)) ||
                       !pfa_map_put(&temporary, &by_key, keys[i], group) ||
                       !pfa_list_append(arena, &groups, group)))
            break;
        group->site_count++;
    }
    const struct profalloc_site **room =
        ARENA_NEW(arena, const struct profalloc_site *, snapshot->site_count);
    arena->has_failed |= temporary.has_failed;
    for (size_t i = 0; i < snapshot->site_count && !arena->has_failed; i++) {
        struct site_group *group = pfa_map_get(&by_key, keys[i]);
        if (!group->sites) {
            group->sites = room;
            room += group->site_count;
            group->site_count = 0;
        }
        group->sites[group->site_count++] = snapshot->sites[i];
    }
    pfa_arena_free(&temporary);
    for (size_t i = 0; i < groups.count && !arena->has_failed; i++) {
        struct site_group *group = groups.items[i];
        struct profalloc_usage *sum =
            group->site_count > 1 ? ARENA_NEW(arena, struct profalloc_usage, 1) : NULL;
        group->usage = sum ? sum : group->sites[0]->usage;
        for (size_t j = 0; sum && j < group->site_count; j++)
            pfa_usage_add(sum, group->sites[j]->usage);
    }
    return arena->has_failed ? (struct list){ 0 } : groups;
}

struct list pfa_source_lines(struct arena *arena, const struct profalloc_snapshot *snapshot)
{
    uint64_t *keys = ARENA_NEW(arena, uint64_t, snapshot->site_count);
    if (!keys)
        return (struct list){ 0 };
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        keys[i] = mix(pfa_line_key(pfa_origin_of(site->stack)), kind_key(site));
    }
    return group_sites(arena, snapshot, keys);
}

/* Stacks share most of their frames, so `frame_keys` keeps the key of each. */
static uint64_t stack_key(const struct profalloc_stack *stack, const uint64_t *frame_keys)
{
    uint64_t key = mix(stack->is_truncated != 0, stack->is_folded != 0);
    for (size_t i = 0; i < stack->frame_count; i++)
        key = mix(key, frame_keys[stack->frames[i]->index]);
    return key;
}

static void *copy_of(struct arena *arena, const void *original, size_t size)
{
    void *copy = pfa_arena_allocate(arena, 1, size);
    return copy ? memcpy(copy, original, size) : NULL;
}
#define COPY_OF(arena, original) copy_of(arena, original, sizeof *(original))

static bool has_more_resident(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_mapping_site *)a)->resident >
           ((const struct profalloc_mapping_site *)b)->resident;
}

/* By stack, or by source line if `frame_keys` is NULL. A sum has the stack and the index of its
 * largest site. */
static struct list sum_mappings(struct arena *arena, const struct profalloc_snapshot *snapshot,
                                const uint64_t *frame_keys)
{
    struct map by_key = { 0 };
    struct list sums = { 0 };
    for (size_t i = 0; i < snapshot->mapping_site_count; i++) {
        const struct profalloc_mapping_site *site = snapshot->mapping_sites[i];
        uint64_t key = frame_keys ? stack_key(site->stack, frame_keys)
                                  : pfa_line_key(pfa_origin_of(site->stack));
        struct profalloc_mapping_site *sum = pfa_map_get(&by_key, key);
        if (sum)
            add_mapping_site(sum, site);
        else if ((sum = COPY_OF(arena, site)) && pfa_map_put(arena, &by_key, key, sum))
            pfa_list_append(arena, &sums, sum);
    }
    pfa_sort(arena, sums.items, sums.count, has_more_resident, NULL);
    return sums;
}

struct list pfa_mapping_lines(struct arena *arena, const struct profalloc_snapshot *snapshot)
{
    return sum_mappings(arena, snapshot, NULL);
}

static bool is_smaller_bucket(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_bucket *)a)->to_size <
           ((const struct profalloc_bucket *)b)->to_size;
}

static void join_sites(struct arena *arena, struct profalloc_site *joined,
                       const struct site_group *group)
{
    struct list parts = { 0 }, buckets = { 0 };
    for (size_t i = 0; i < group->site_count; i++) {
        const struct profalloc_site *site = group->sites[i];
        for (size_t j = 0; j < site->part_count; j++) {
            struct profalloc_part *part = COPY_OF(arena, site->parts[j]);
            if (part && pfa_list_append(arena, &parts, part))
                part->site = joined;
        }
        for (size_t j = 0; j < site->bucket_count; j++) {
            struct profalloc_bucket **sums = (struct profalloc_bucket **)buckets.items;
            size_t k = 0;
            while (k < buckets.count && sums[k]->to_size != site->buckets[j]->to_size)
                k++;
            if (k < buckets.count) {
                pfa_amount_add(&sums[k]->live, &site->buckets[j]->live);
                pfa_amount_add(&sums[k]->allocated, &site->buckets[j]->allocated);
            } else if (!pfa_list_append(arena, &buckets, COPY_OF(arena, site->buckets[j])) ||
                       arena->has_failed) {
                return;
            }
        }
    }
    pfa_sort(arena, buckets.items, buckets.count, is_smaller_bucket, NULL);
    joined->usage = group->usage;
    joined->parts = (const void *)parts.items;
    joined->part_count = parts.count;
    joined->buckets = (const void *)buckets.items;
    joined->bucket_count = buckets.count;
}

static bool group_holds_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct site_group *)a)->usage->live.bytes >
           ((const struct site_group *)b)->usage->live.bytes;
}

static bool share_is_larger(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct holder_share *)a)->amount.bytes >
           ((const struct holder_share *)b)->amount.bytes;
}

struct merge {
    struct arena *arena;
    struct profalloc_site **site_for; /* by the index that a site had */
    struct holder_share **share_for;  /* by its new index, while one holder is merged */
};

static void merge_shares(struct merge *merge, struct holder *holder)
{
    struct holder_share **shares =
        ARENA_NEW(merge->arena, struct holder_share *, holder->share_count);
    struct holder_share *sums = ARENA_NEW(merge->arena, struct holder_share, holder->share_count);
    if (!shares || !sums)
        return;
    size_t count = 0;
    for (size_t i = 0; i < holder->share_count; i++) {
        const struct profalloc_site *site = merge->site_for[holder->shares[i]->site->index];
        struct holder_share **sum = &merge->share_for[site->index];
        if (!*sum) {
            *sum = shares[count] = &sums[count];
            sums[count++].site = site;
        }
        pfa_amount_add(&(*sum)->amount, &holder->shares[i]->amount);
    }
    for (size_t i = 0; i < count; i++)
        merge->share_for[sums[i].site->index] = NULL;
    pfa_sort(merge->arena, shares, count, share_is_larger, NULL);
    holder->shares = (const void *)shares;
    holder->share_count = count;
}

/* NOLINTNEXTLINE(misc-no-recursion): a scan and the reader of JSON both bound the depth. */
static const void *merge_holders(struct merge *merge, const struct holder *const *holders,
                                 size_t count)
{
    struct holder **copies = ARENA_NEW(merge->arena, struct holder *, count);
    for (size_t i = 0; copies && i < count && (copies[i] = COPY_OF(merge->arena, holders[i]));
         i++) {
        merge_shares(merge, copies[i]);
        copies[i]->holders = merge_holders(merge, holders[i]->holders, holders[i]->holder_count);
    }
    return copies;
}

static void merge_peaks(struct merge *merge, struct profalloc_snapshot *snapshot)
{
    bool *has_reached = ARENA_NEW(merge->arena, bool, snapshot->site_count);
    struct list peaks = { 0 };
    for (size_t i = 0; i < snapshot->peak_count; i++) {
        struct profalloc_moment *peak = COPY_OF(merge->arena, snapshot->peaks[i]);
        if (!has_reached || !peak)
            return;
        if (peak->site) {
            peak->site = merge->site_for[peak->site->index];
            if (has_reached[peak->site->index])
                continue;
            has_reached[peak->site->index] = true;
        }
        pfa_list_append(merge->arena, &peaks, peak);
    }
    snapshot->peaks = (const void *)peaks.items;
    snapshot->peak_count = peaks.count;
}

static void merge_sites(struct arena *arena, struct profalloc_snapshot *snapshot,
                        struct list groups)
{
    const struct profalloc_site **sites =
        ARENA_NEW(arena, const struct profalloc_site *, groups.count);
    struct merge merge = { arena, ARENA_NEW(arena, struct profalloc_site *, snapshot->site_count),
                           ARENA_NEW(arena, struct holder_share *, groups.count) };
    pfa_sort(arena, groups.items, groups.count, group_holds_more, NULL);
    for (size_t i = 0; i < groups.count; i++) {
        const struct site_group *group = groups.items[i];
        struct profalloc_site *site = COPY_OF(arena, group->sites[0]);
        if (arena->has_failed)
            return;
        site->index = i;
        sites[i] = site;
        for (size_t j = 0; j < group->site_count; j++)
            merge.site_for[group->sites[j]->index] = site;
        if (group->site_count > 1)
            join_sites(arena, site, group);
    }
    snapshot->sites = sites;
    snapshot->site_count = groups.count;
    merge_peaks(&merge, snapshot);
    struct profalloc_scan *scan = snapshot->scan ? COPY_OF(arena, snapshot->scan) : NULL;
    if (scan)
        scan->holders = merge_holders(&merge, scan->holders, scan->holder_count);
    snapshot->scan = scan;
}

const struct profalloc_snapshot *pfa_merge_alike_sites(struct arena *arena,
                                                       const struct profalloc_snapshot *snapshot)
{
    struct profalloc_snapshot *merged = COPY_OF(arena, snapshot);
    uint64_t *keys = ARENA_NEW(arena, uint64_t, snapshot->site_count);
    uint64_t *frame_keys = ARENA_NEW(arena, uint64_t, snapshot->frame_count);
    if (!merged || !keys || !frame_keys)
        return snapshot;
    for (size_t i = 0; i < snapshot->frame_count; i++)
        frame_keys[i] = frame_key(snapshot->frames[i]);
    for (size_t i = 0; i < snapshot->site_count; i++)
        keys[i] =
            mix(stack_key(snapshot->sites[i]->stack, frame_keys), kind_key(snapshot->sites[i]));
    struct list groups = group_sites(arena, snapshot, keys);
    if (groups.count != 0 && groups.count < snapshot->site_count)
        merge_sites(arena, merged, groups);
    struct list mappings = sum_mappings(arena, snapshot, frame_keys);
    for (size_t i = 0; i < mappings.count; i++)
        ((struct profalloc_mapping_site *)mappings.items[i])->index = i;
    merged->mapping_sites = (const void *)mappings.items;
    merged->mapping_site_count = mappings.count;
    return arena->has_failed ? snapshot : merged;
}
