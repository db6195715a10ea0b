/* Turns a census into a draft's rows, and into the populations that the estimator fits. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/inspect/symbols/languages.h"
#include "profile/record/amount.h"
#include "profile/record/size_buckets.h"
#include "profile/record/summaries.h"
#include "profile/record/tags.h"
#include "profile/support/math.h"
#include "profile/support/usage.h"

#include <string.h>

/* Threads report their counts in steps, so the peak can be this much too low: a part of it, or a
 * number of bytes. */
#define UNREPORTED_PART 0.01
#define LEAST_UNREPORTED (512.0 * KIB)
/* The peak was counted in usable bytes. This is how far the requested share of a chunk typically
 * is from the heap's, apart from the rounding of tiny sizes to 16 bytes. */
#define USUAL_ROUNDING 0.07

/* Keys above every stack id, and above every size class. */
#define UNSAMPLED_SITES ((uint64_t)1 << 32)
#define NAMED_TYPES ((uint64_t)1 << 63)

/* The row for a key, which is made zeroed and listed when the key is new; or NULL. */
static void *row_for(struct arena *arena, struct map *map, struct list *list, uint64_t key,
                     size_t size)
{
    void *row = pfa_map_get(map, key);
    if (!row && (row = pfa_arena_allocate(arena, 1, size))) {
        pfa_map_put(arena, map, key, row);
        pfa_list_append(arena, list, row);
    }
    return row;
}

static struct thread_row *thread_for(struct draft *draft, const struct thread_identity *identity)
{
    struct thread_row *row = row_for(&draft->arena, &draft->threads_by_number, &draft->threads,
                                     identity->number, sizeof *row);
    if (row && !row->thread.usage) {
        row->identity = *identity;
        row->thread = (struct profalloc_thread){ .number = identity->number,
                                                 .name = row->identity.name,
                                                 .system_id = identity->system_id,
                                                 .has_ended = identity->has_ended,
                                                 .parent_number = identity->parent_number,
                                                 .parent_name = row->identity.parent_name,
                                                 .usage = &row->usage };
    }
    return row;
}

static void add_threads(struct draft *draft)
{
    const struct census_history *history = &draft->census->history;
    for (size_t i = 0; i < history->threads.count; i++) {
        struct thread_row *row = thread_for(draft, history->threads.items[i]);
        if (row && !pfa_map_get(&history->stacks, row->identity.creation_stack_id))
            row->identity.creation_stack_id = 0;
    }
    for (size_t i = 0; i < draft->threads.count; i++) {
        struct profalloc_thread *thread = draft->threads.items[i];
        thread->parent = pfa_map_get(&draft->threads_by_number, thread->parent_number);
        if (thread->parent && thread->parent_number < thread->number)
            thread->parent_name = thread->parent->name;
        else
            thread->parent = NULL;
    }
}

/* Memory whose `name` is NULL goes by its size class. */
static struct type_row *type_for(struct draft *draft, uint64_t size_class, const char *name)
{
    const struct text_entry *text =
        name ? pfa_text_set_add(&draft->arena, &draft->type_names, name, strlen(name)) : NULL;
    struct type_row *row = row_for(&draft->arena, &draft->types_by_key, &draft->types,
                                   text ? NAMED_TYPES + text->index : size_class, sizeof *row);
    if (row && !row->type.usage)
        row->type = (struct profalloc_type){
            .name = text ? text->text : NULL,
            .size_class = text ? 0 : size_class,
            .usage = &row->usage,
        };
    return row;
}

static struct site_row *site_for(struct draft *draft, uint64_t key)
{
    struct site_row *row =
        row_for(&draft->arena, &draft->sites_by_key, &draft->sites, key, sizeof *row);
    if (row)
        row->stack_id = key < UNSAMPLED_SITES ? (uint32_t)key : 0;
    return row;
}

void pfa_draft_list_owners(struct draft *draft)
{
    const struct list *accounts = &draft->census->history.accounts;
    add_threads(draft);
    for (size_t i = 0; i < accounts->count; i++)
        site_for(draft, account_key(accounts->items[i]).stack_id);
}

static struct part_row *new_part(struct draft *draft, uint64_t site_key, struct type_row *type,
                                 uint64_t thread_number, unsigned bucket)
{
    static const struct thread_identity others = { .number = PROFALLOC_THREAD_OTHERS,
                                                   .parent_number = PROFALLOC_THREAD_UNKNOWN,
                                                   .has_ended = true };
    struct site_row *site = site_for(draft, site_key);
    struct thread_row *thread = pfa_map_get(&draft->threads_by_number, thread_number);
    thread = thread ? thread : thread_for(draft, &others);
    struct part_row *row = ARENA_NEW(&draft->arena, struct part_row, 1);
    if (draft->arena.has_failed)
        return NULL;
    row->part =
        (struct profalloc_part){ &site->site, &thread->thread, &type->type, &row->usage, 0 };
    row->bar.from_size = bucket == 0 ? 0 : bucket_limits[bucket - 1] + 1;
    row->bar.to_size = bucket_limits[bucket];
    site->site.part_count++;
    struct part_row **const lists[] = { &site->parts, &type->parts, &thread->parts,
                                        &draft->parts_by_bucket[bucket], &draft->parts };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        row->next[i] = *lists[i];
        *lists[i] = row;
    }
    return row;
}

struct part_row *pfa_draft_unsampled_part(struct draft *draft, const struct stratum *stratum)
{
    bool has_size =
        stratum != pfa_map_get(&draft->groups[AT_PEAK].by_number, stratum_of(stratum->chunk_size));
    uint64_t key = UNSAMPLED_SITES + (has_size ? 1 + stratum_of(stratum->chunk_size) : 0);
    const struct site_row *site = pfa_map_get(&draft->sites_by_key, key);
    if (site)
        return site->parts;
    uint64_t request = GREATER(stratum->chunk_size - (uint64_t)(stratum->most_rounding / 2), 1);
    struct type_row *type = has_size ? type_for(draft, class_of_request(request), NULL)
                                     : type_for(draft, 0, "(not sampled)");
    struct part_row *row = new_part(draft, key, type, PROFALLOC_THREAD_OTHERS, bucket_of(request));
    if (row && has_size)
        row->part.chunk_size = stratum->chunk_size;
    return row;
}

static void count_strata(struct draft *draft)
{
    const struct census *census = draft->census;
    for (size_t i = 0; i < CENSUS_STRATA; i++) {
        const struct census_stratum *counts = &census->strata[i];
        if (counts->live_chunks == 0)
            continue;
        struct stratum *live = pfa_population_count(&draft->groups[REACHABLE], counts->largest, 0);
        struct stratum *pinning = pfa_population_count(&draft->groups[PINNING], counts->largest, 0);
        if (!live || !pinning)
            return;
        live->chunks = (double)counts->live_chunks;
        live->usable_bytes = (double)counts->usable_bytes;
        live->most_rounding =
            (double)(counts->smallest - LESSER(counts->least_request, counts->smallest));
        pinning->chunks = (double)counts->pinning_chunks;
        pinning->usable_bytes = (double)counts->pinned_bytes;
        pinning->most_rounding = 0;
    }
}

/* Samples that stand only for themselves need no fit, and just leave the count. */
static void add_samples(struct draft *draft, struct part_row *row, enum group group,
                        struct stratum *stratum, struct portion portion)
{
    if (stratum && portion.plain.count_margin > 0) {
        give_portion(row, pfa_stratum_add(&draft->groups[group], stratum, portion));
    } else if (stratum) {
        stratum->chunks -= portion.plain.count;
        stratum->usable_bytes -= portion.plain.count * portion.chunk_size;
    }
}

static double mean_size_of(const struct profalloc_amount *amount)
{
    return amount->count > 0 ? amount->bytes / amount->count : 0;
}

static void add_live(struct draft *draft, struct part_row *row, const struct live_sum *sums)
{
    const struct census *census = draft->census;
    struct profalloc_usage *usage = &row->usage;
    double now = (double)census_elapsed(census, census->now), births = 0;
    usage->smallest_live = sums->smallest;
    for (const struct live_sum *sum = sums; sum; sum = sum->next) {
        amount_add(&usage->live, sum->live);
        amount_add(&usage->live_since_mark, sum->live_since_mark);
        amount_add(&usage->pinned, sum->pinned);
        usage->untouched += sum->untouched;
        usage->smallest_live = LESSER(usage->smallest_live, sum->smallest);
        usage->largest_live = GREATER(usage->largest_live, sum->largest);
        double age = now - (double)census_elapsed(census, sum->oldest_birth);
        usage->oldest_age = GREATER(usage->oldest_age, age / NANOSECONDS_PER_SECOND);
        births += sum->weighted_births;
        row->part.chunk_size = census->strata[sum->stratum].largest;
        add_samples(
            draft, row, REACHABLE, pfa_map_get(&draft->groups[REACHABLE].by_number, sum->stratum),
            (struct portion){ .plain = sum->live,
                              .chunk_size = sum->usable_bytes / sum->live.count,
                              .request = sum->largest == sum->smallest ? (double)sum->largest : 0,
                              .size_range = (double)(sum->largest - sum->smallest) });
        add_samples(
            draft, row, PINNING, pfa_map_get(&draft->groups[PINNING].by_number, sum->stratum),
            (struct portion){ .plain = sum->pinned, .chunk_size = mean_size_of(&sum->pinned) });
    }
    double mean_age = GREATER(now - births / usage->live.count, 0) / NANOSECONDS_PER_SECOND;
    usage->mean_age = LESSER(mean_age, usage->oldest_age);
}

/* The samples of `whole` that are not in `part`. */
static struct profalloc_amount without(struct profalloc_amount whole, struct profalloc_amount part)
{
    if (whole.samples <= part.samples)
        return (struct profalloc_amount){ 0 };
    return (struct profalloc_amount){ whole.bytes - part.bytes, whole.count - part.count,
                                      whole.bytes_margin - part.bytes_margin,
                                      whole.count_margin - part.count_margin,
                                      whole.samples - part.samples };
}

/* After the live samples. The margins still hold variances. */
static void add_history(struct profalloc_usage *usage, const struct account *account, uint64_t peak)
{
    double freed = amount_of_sum(pfa_account_freed(account)).count;
    double lifetimes = account->own_frees.lifetime + account->other_frees.lifetime;
    usage->mean_lifetime = freed > 0 ? lifetimes / freed / NANOSECONDS_PER_SECOND : 0;
    usage->allocated = amount_allocated(account);
    if (usage->allocated.samples != 0) {
        usage->smallest_allocated = account->smallest;
        usage->largest_allocated = account->largest;
    }
    usage->at_peak = amount_of_sum(pfa_account_at_peak(account, peak));
    /* Its samples' weights are not kept, so they are taken to be like the account's others. */
    if (inferred_count(&usage->allocated) > 0) {
        double share = inferred_count(&usage->at_peak) / inferred_count(&usage->allocated);
        usage->at_peak.bytes_margin = usage->allocated.bytes_margin * share;
        usage->at_peak.count_margin = usage->allocated.count_margin * share;
    }
    struct baseline baseline = account->baseline ? *account->baseline : (struct baseline){ 0 };
    usage->allocated_since_mark = without(usage->allocated, baseline.allocated);
    /* Samples that were live then and still are cancel, and add nothing to the variance. */
    usage->change = without(baseline.live, without(usage->live, usage->live_since_mark));
    usage->change.bytes = 0 - usage->change.bytes;
    usage->change.count = 0 - usage->change.count;
    amount_add(&usage->change, usage->live_since_mark);
}

/* No size class was counted at the peak, so all of it is one stratum, in requested bytes. */
static struct stratum *count_peak(struct draft *draft)
{
    const struct census *census = draft->census;
    double peak = (double)census->peak.bytes;
    if (!draft->snapshot.is_counted)
        return NULL;
    draft->peak_doubt =
        census->peak.is_counted ? GREATER(peak * UNREPORTED_PART, LEAST_UNREPORTED) : 0;
    draft->is_at_peak = (double)census->live_usable_bytes * census->peak.requested_share > peak;
    if (!census->peak.is_counted || draft->is_at_peak || census->scope != SNAPSHOT_FULL)
        return NULL;
    /* Chunks that had no sample are taken to be of today's mean size. */
    uint64_t size = GREATER(census->live_usable_bytes / GREATER(census->live_chunks, 1), 16);
    struct stratum *stratum = pfa_population_count(&draft->groups[AT_PEAK], size, 0);
    if (stratum) {
        stratum->usable_bytes = peak;
        stratum->lacks_count = true;
        stratum->most_rounding = 0;
        stratum->total_doubt = draft->peak_doubt * draft->peak_doubt / (DEVIATIONS * DEVIATIONS);
    }
    return stratum;
}

static void add_to_peak(struct draft *draft, struct part_row *row, struct stratum *stratum)
{
    const struct profalloc_amount *at_peak = &row->usage.at_peak;
    double size = mean_size_of(at_peak);
    double rounding = size * USUAL_ROUNDING + (double)(-(uint64_t)LESSER(size, 256) % 16);
    stratum->total_doubt += at_peak->count_margin * rounding * rounding;
    add_samples(draft, row, AT_PEAK, stratum,
                (struct portion){ .plain = *at_peak, .chunk_size = size });
}

/* Scratch buffers are sampled more seldom than the rate says. Where they are of a size that others
 * use too, more can hide there. */
static void expect_strangers(struct draft *draft, const struct profalloc_usage *usage,
                             struct stratum *peak)
{
    double count = usage->count_allowance / ALLOWANCE_PER_DEVIATION;
    double bytes = usage->bytes_allowance / ALLOWANCE_PER_DEVIATION;
    const struct list *strata = &draft->groups[REACHABLE].strata;
    if (bytes <= 2 * (double)draft->snapshot.sample_rate)
        return;
    if (peak)
        peak->stranger[BYTES] = GREATER(peak->stranger[BYTES], bytes * bytes);
    for (size_t i = 0; i < strata->count; i++) {
        struct stratum *stratum = strata->items[i];
        if (usage->smallest_allocated <= stratum->chunk_size &&
            (double)usage->largest_allocated >=
                (double)stratum->chunk_size - stratum->most_rounding) {
            stratum->stranger[COUNT] = GREATER(stratum->stranger[COUNT], count * count);
            stratum->stranger[BYTES] = GREATER(stratum->stranger[BYTES], bytes * bytes);
        }
    }
}

/* NULL unless the site's frames tell. */
static const char *type_of_site(struct draft *draft, uint32_t stack_id)
{
    struct site_row *row = site_for(draft, stack_id);
    if (row && row->site.stack && !row->is_type_sought) {
        row->type_name = pfa_type_of_stack(&draft->estimates, row->site.stack);
        row->is_type_sought = true;
    }
    return row ? row->type_name : NULL;
}

struct gathering {
    struct draft *draft;
    struct stratum *peak; /* or NULL */
};

static void add_part(const struct census_account *entry, void *context)
{
    struct draft *draft = ((const struct gathering *)context)->draft;
    struct stratum *peak = ((const struct gathering *)context)->peak;
    const struct census *census = draft->census;
    const struct account *account = &entry->account;
    union account_key key = account_key(account);
    struct type_row *type =
        key.tag != NO_TAG ? type_for(draft, key.tag, pfa_map_get(&census->tag_names, key.tag))
        : key.size_class == FOLDED_SIZES
            ? type_for(draft, 0, "(folded history)")
            : type_for(draft, pfa_size_of_key_class(draft->target, key.size_class),
                       type_of_site(draft, key.stack_id));
    struct part_row *row =
        new_part(draft, key.stack_id, type, LOAD(account->thread_number), key.bucket);
    if (!row)
        return;
    struct profalloc_usage *usage = &row->usage;
    if (entry->sums)
        add_live(draft, row, entry->sums);
    add_history(usage, account, draft->peak);
    if (peak)
        add_to_peak(draft, row, peak);
    pfa_allow_for(usage, &usage->allocated);
    pfa_allow_for(usage, &usage->live);
    /* Its weights may date from a finer rate. With chunks this large, a few more make a difference.
     */
    if (usage->count_allowance > 0 && usage->largest_allocated >= census->sample_rate / 8)
        pfa_allow_for_size(usage, (double)usage->largest_allocated, census->sample_rate);
    expect_strangers(draft, usage, peak);
    struct profalloc_amount *const amounts[] = {
        &usage->live,   &usage->allocated, &usage->live_since_mark, &usage->allocated_since_mark,
        &usage->change, &usage->at_peak,   &usage->pinned,
    };
    bool has_estimates = usage->allocated.count_margin + usage->live.count_margin > 0;
    for (size_t i = 0; has_estimates && i < COUNT_OF(amounts); i++)
        *amounts[i] = pfa_with_margins(*amounts[i], usage);
    usage->unscaled_live = usage->live;
    usage->unscaled_allocated = usage->allocated;

    if (row->part.thread->number == PROFALLOC_THREAD_OTHERS)
        draft->snapshot.folded_samples += usage->allocated.samples;
    struct site_row *site = (struct site_row *)row->part.site;
    uint64_t reached_at = census->peak.time ? census->peak.time : LOAD(account->reached_at);
    if (LOAD(account->reached_peak) != 0 && LOAD(account->reached_peak) >= census->peak.tipped &&
        (site->reached_peak_at == 0 || reached_at < site->reached_peak_at))
        site->reached_peak_at = reached_at;
    if (entry->sums && draft->wishes.observer)
        pfa_map_put(&draft->arena, &draft->parts_by_sample,
                    sample_key(entry->address, key.stack_id), row);
}

void pfa_draft_gather(struct draft *draft)
{
    const struct census *census = draft->census;
    draft->peak = census->peak.bytes;
    for (enum group group = 0; group < GROUPS; group++)
        draft->groups[group] =
            (struct population){ .arena = &draft->estimates, .rate = census->sample_rate };
    if (!draft->snapshot.is_exact)
        count_strata(draft);
    struct stratum *peak = count_peak(draft);
    pfa_census_drain_accounts(draft->census, add_part, &(struct gathering){ draft, peak });
}

const struct profalloc_part *pfa_snapshot_part_of(const struct profalloc_snapshot *snapshot,
                                                  const struct sample *sample)
{
    return pfa_map_get(&((const struct draft *)snapshot)->parts_by_sample,
                       sample_key((uintptr_t)sample->account, sample->stack_id));
}

/* Moves the chunk from the reachable ones to a population of leaks. */
void pfa_snapshot_add_leak(const struct profalloc_snapshot *snapshot, uint64_t chunk_size,
                           const struct sample *sample, bool is_direct)
{
    struct draft *draft = (struct draft *)snapshot;
    struct part_row *row =
        sample ? (struct part_row *)pfa_snapshot_part_of(snapshot, sample) : NULL;
    if (row && count_variance_of(sample) == 0) {
        amount_add(&row->usage.unreachable, amount_of_sample(sample));
        if (is_direct)
            amount_add(&row->usage.directly_unreachable, amount_of_sample(sample));
        return;
    }
    enum group group = is_direct ? DIRECTLY_LEAKED : INDIRECTLY_LEAKED;
    struct stratum *live = pfa_population_count(&draft->groups[REACHABLE], chunk_size, -1);
    struct stratum *leaked = pfa_population_count(&draft->groups[group], chunk_size, 1);
    if (live && leaked)
        leaked->most_rounding = live->most_rounding;
    if (!row)
        return;
    give_portion(row, pfa_population_sample(&draft->groups[group], chunk_size, sample, row));
    for (struct portion *from = row->portions; from; from = from->next_of_owner) {
        if (from->stratum != live)
            continue;
        double usable = from->plain.count * from->chunk_size - sample->weight * (double)chunk_size;
        from->fitted = from->plain = without(from->plain, amount_of_sample(sample));
        from->chunk_size = from->plain.count > 0 ? usable / from->plain.count : 0;
    }
}
