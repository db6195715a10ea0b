/* Copies the accounts at a moment when none is being folded, and then their threads and stacks. */
#include "alloc/base/os.h"
#include "profile/inspect/census/steps.h"
#include "profile/record/size_buckets.h"
#include "profile/record/summaries.h"
#include "profile/record/tags.h"

#include <string.h>

enum {
    /* After these tries the calling process holds its folding back. */
    OWN_ATTEMPTS = 2,
    /* Another cannot be held. After this long its last copy stands, which may lack some of what
     * was folded while it was made, but counts nothing twice. */
    PATIENCE = 200 * NANOSECONDS_PER_MILLISECOND,
    BASELINES_AT_A_TIME = 64,
};

/* No sum of real samples comes near it. */
#define LARGEST_FIGURE 1e28

static bool is_figure(double value)
{
    return value >= 0 && value <= LARGEST_FIGURE;
}

static bool is_variance(double value)
{
    return value >= 0 && value <= LARGEST_FIGURE * LARGEST_FIGURE;
}

static bool is_amount(struct profalloc_amount amount)
{
    return is_figure(amount.bytes) && is_figure(amount.count) && is_variance(amount.bytes_margin) &&
           is_variance(amount.count_margin);
}

static bool is_sound(const struct target *target, const struct account *account)
{
    union account_key key = account_key(account);
    return key.tag < MOST_TAGS && key.bucket < SIZE_BUCKETS && key.stack_id != 0 &&
           (pfa_size_of_key_class(target, key.size_class) != 0 || key.size_class == FOLDED_SIZES) &&
           is_variance(LOAD(account->bytes_variance)) &&
           is_variance(LOAD(account->count_variance)) &&
           is_figure(LOAD(account->own_frees.lifetime)) &&
           is_figure(LOAD(account->other_frees.lifetime));
}

static struct census_account *new_entry(struct census_history *history)
{
    struct census_account *entry = ARENA_NEW(&history->accounts_arena, struct census_account, 1);
    return entry && pfa_list_append(&history->arena, &history->accounts, entry) ? entry : NULL;
}

/* The frees come from the earlier copy, so that nothing is seen as freed but not as allocated. */
static void add_account(struct record_copy copy, void *context)
{
    struct census *census = context;
    const struct account *earlier = copy.earlier, *later = copy.later;
    if (LOAD(later->generation) == 0 || LOAD(earlier->generation) != LOAD(later->generation) ||
        LOAD(later->allocated.samples) == 0)
        return;
    const struct live_sum *sums =
        pfa_map_get(&census->live_sums, sample_key(copy.address, account_key(later).stack_id));
    uint64_t live_samples = 0;
    for (const struct live_sum *sum = sums; sum; sum = sum->next)
        live_samples += sum->live.samples;
    /* Those samples were of the record's last use, and so have been freed. */
    if (live_samples > LOAD(later->allocated.samples))
        sums = NULL;
    if (!sums && census->scope == SNAPSHOT_LIVE)
        return;
    if (!is_sound(census->target, later) || !is_sound(census->target, earlier)) {
        note_damage(census);
        return;
    }
    struct census_account *entry = new_entry(&census->history);
    if (!entry)
        return;
    memcpy(&entry->account, later, sizeof *later);
    entry->address = copy.address;
    entry->sums = sums;
    entry->account.own_frees = earlier->own_frees;
    entry->account.other_frees = earlier->other_frees;
}

static void add_stack_sums(struct census *census)
{
    for (size_t i = 0; i < census->stack_sums.count; i++) {
        struct census_account *entry = new_entry(&census->history);
        if (!entry)
            return;
        entry->sums = census->stack_sums.items[i];
        STORE(entry->account.key, (union account_key){ .stack_id = entry->sums->stack_id }.word);
        STORE(entry->account.thread_number, PROFALLOC_THREAD_OTHERS);
    }
}

static void read_baselines(struct census *census)
{
    struct census_history *history = &census->history;
    struct piece pieces[BASELINES_AT_A_TIME];
    struct baseline *baselines[BASELINES_AT_A_TIME];
    size_t size = described(census->target, FACT_BASELINE);
    char *copies = pfa_arena_allocate(&history->arena, BASELINES_AT_A_TIME, size);
    for (size_t i = 0; copies && i < history->accounts.count;) {
        size_t count = 0;
        for (; i < history->accounts.count && count < COUNT_OF(pieces); i++) {
            struct account *account = history->accounts.items[i];
            uint64_t address = (uintptr_t)account->baseline;
            if (address != 0 &&
                (account->baseline = ARENA_NEW(&history->arena, struct baseline, 1))) {
                baselines[count] = account->baseline;
                pieces[count] = (struct piece){ address, copies + count * size, size };
                count++;
            }
        }
        pfa_read_pieces(census, pieces, count);
        for (size_t j = 0; j < count; j++) {
            struct baseline *baseline = baselines[j];
            pfa_convert_record(census->target, FACT_BASELINE, pieces[j].buffer, baseline,
                               sizeof *baseline);
            if (!is_amount(baseline->allocated) || !is_amount(baseline->live))
                *baseline = (struct baseline){ 0 };
        }
    }
}

/* While folding is held back, the accounts that are opened can still be folded. See history.h. */
static void drop_unseen(struct census *census)
{
    struct list *accounts = &census->history.accounts;
    uint64_t first_unseen = UINT64_MAX;
    (void)TARGET_COPY(census->target, census->target->root.first_unseen, &first_unseen);
    size_t kept = 0;
    for (size_t i = 0; i < accounts->count; i++) {
        if (LOAD(((struct account *)accounts->items[i])->generation) < first_unseen)
            accounts->items[kept++] = accounts->items[i];
    }
    accounts->count = kept;
}

struct recheck {
    struct census *census;
    struct map still_open; /* by address */
};

static void note_open(struct record_copy copy, void *context)
{
    struct recheck *recheck = context;
    uint64_t generation = LOAD(((const struct account *)copy.later)->generation);
    if (generation != 0)
        pfa_map_put(&recheck->census->history.arena, &recheck->still_open, copy.address,
                    (void *)generation);
}

/* A summary that has been closed since it was copied may be in a coarser one's copy too. */
static bool drop_closed_summaries(struct census *census)
{
    struct recheck recheck = { .census = census };
    struct list *summaries = &census->history.accounts;
    if (!pfa_read_records(census, census->target->root.summaries, FACT_ACCOUNT,
                          sizeof(struct account), note_open, &recheck))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < summaries->count; i++) {
        struct census_account *entry = summaries->items[i];
        if ((uintptr_t)pfa_map_get(&recheck.still_open, entry->address) ==
            LOAD(entry->account.generation))
            summaries->items[kept++] = entry;
    }
    summaries->count = kept;
    return true;
}

/* Summaries come first: an account that is still open afterwards is in none of their copies. */
static bool read_accounts(struct census *census, bool is_held, bool *was_quiet)
{
    struct target *target = census->target;
    uint64_t before, after;
    if (!TARGET_COPY(target, target->root.fold_sequence, &before) ||
        !pfa_read_records(census, target->root.summaries, FACT_ACCOUNT, sizeof(struct account),
                          add_account, census) ||
        !TARGET_COPY(target, target->root.fold_sequence, &after) ||
        (before != after && !drop_closed_summaries(census)) ||
        !pfa_read_records(census, target->root.accounts, FACT_ACCOUNT, sizeof(struct account),
                          add_account, census))
        return false;
    if (is_held)
        drop_unseen(census);
    read_baselines(census);
    if (!TARGET_COPY(target, target->root.fold_sequence, &after))
        return false;
    *was_quiet = before == after && before % 2 == 0;
    return true;
}

static bool read_threads_and_stacks(struct census *census)
{
    struct census_history *history = &census->history;
    struct map wanted = { 0 };
    if (!pfa_census_read_threads(census))
        return false;
    for (size_t i = 0; i < history->accounts.count; i++)
        pfa_map_put(&history->arena, &wanted, account_key(history->accounts.items[i]).stack_id,
                    census);
    for (size_t i = 0; i < history->threads.count; i++) {
        const struct thread_identity *thread = history->threads.items[i];
        pfa_map_put(&history->arena, &wanted, thread->creation_stack_id, census);
    }
    return pfa_census_read_stacks(census, &wanted);
}

/* An account whose stack or thread has gone was folded after it was copied, and so holds nothing.
 * This folds the copy too. Returns whether there was none. */
static bool fold_orphans(struct census_history *history)
{
    bool is_whole = true;
    for (size_t i = 0; i < history->accounts.count; i++) {
        struct census_account *entry = history->accounts.items[i];
        union account_key key = account_key(&entry->account);
        bool has_stack = pfa_map_get(&history->stacks, key.stack_id);
        uint64_t number = LOAD(entry->account.thread_number);
        if (has_stack &&
            (number == PROFALLOC_THREAD_OTHERS || pfa_map_get(&history->threads_by_number, number)))
            continue;
        key.stack_id = has_stack ? key.stack_id : VANISHED_STACK_ID;
        STORE(entry->account.key, key.word);
        STORE(entry->account.thread_number, PROFALLOC_THREAD_OTHERS);
        entry->sums = NULL;
        is_whole = false;
    }
    return is_whole;
}

static bool has_failed(const struct census_history *history)
{
    return history->arena.has_failed || history->accounts_arena.has_failed ||
           history->stacks_arena.has_failed;
}

void pfa_census_free_history(struct census_history *history)
{
    pfa_arena_free(&history->arena);
    pfa_arena_free(&history->accounts_arena);
    pfa_arena_free(&history->stacks_arena);
    *history = (struct census_history){ 0 };
}

/* Returns false on a failure. Without `is_last` it gives up early on a copy that will not do. */
static bool try_history(struct census *census, bool is_held, bool is_last, bool *is_good)
{
    struct census_history *history = &census->history;
    pfa_census_free_history(history);
    bool is_read = read_accounts(census, is_held, is_good);
    if (is_read && (*is_good || is_last)) {
        is_read = read_threads_and_stacks(census);
        *is_good &= fold_orphans(history);
    }
    census->arena.has_failed |= has_failed(&census->history);
    return is_read && !census->arena.has_failed;
}

bool pfa_census_read_history(struct census *census, bool is_held)
{
    struct target *target = census->target;
    if (census->scope == SNAPSHOT_THREADS || census->sums_by_stack) {
        add_stack_sums(census);
        bool is_read = read_threads_and_stacks(census);
        fold_orphans(&census->history);
        census->arena.has_failed |= has_failed(&census->history);
        return is_read;
    }
    uint64_t began_at = pfa_os_time(), damage = target->damaged_records;
    for (unsigned attempt = 0;; attempt++) {
        bool holds = target->hold && !is_held && attempt == OWN_ATTEMPTS, is_good = false;
        bool is_last = is_held || holds || target->kind == TARGET_CORE ||
                       (!target->hold && pfa_os_time() - began_at > PATIENCE);
        target->damaged_records = damage;
        if (holds)
            target->hold(HOLD_HISTORY, true);
        bool is_read = try_history(census, is_held || holds, is_last, &is_good);
        if (holds)
            target->hold(HOLD_HISTORY, false);
        if (!is_read || is_good || is_last)
            return is_read;
        if (!target->hold)
            pfa_census_pause(1);
    }
}

/* The accounts are listed in the order in which they were made, so the oldest block goes first. */
void pfa_census_drain_accounts(struct census *census,
                               void (*visit)(const struct census_account *entry, void *context),
                               void *context)
{
    struct census_history *history = &census->history;
    struct arena_block *oldest = NULL;
    for (struct arena_block *block = history->accounts_arena.blocks, *next; block; block = next) {
        next = block->next;
        block->next = oldest;
        oldest = block;
    }
    for (size_t i = 0; oldest && i < history->accounts.count; i++) {
        const struct census_account *entry = history->accounts.items[i];
        while (oldest->next && (uintptr_t)entry - (uintptr_t)oldest >= oldest->size) {
            struct arena_block *done = oldest;
            oldest = done->next;
            pfa_os_unmap(done, done->size);
        }
        visit(entry, context);
    }
    history->accounts_arena.blocks = oldest;
    history->accounts.count = census->stack_sums.count = 0;
    pfa_arena_free(&history->accounts_arena);
    pfa_arena_free(&census->sums_arena);
}
