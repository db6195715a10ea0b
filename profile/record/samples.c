/* Records a sample, its free, and a change in the allocator's count. */
#include "profile/record/history.h"
#include "profile/record/hook.h"
#include "profile/record/peak.h"
#include "profile/record/sampler.h"
#include "profile/record/size_buckets.h"
#include "profile/record/summaries.h"
#include "profile/record/tags.h"
#include "profile/record/timeline.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/support/options.h"

/* A stack that was just captured may be folded away before its account is opened. */
enum { CAPTURE_ATTEMPTS = 3 };

static THREAD_LOCAL union account_key last_sampled;

/* The account's key stays in use. */
static inline struct account *use_account(struct ledger *ledger, union account_key key)
{
    ledger_begin_use(ledger, key);
    struct account *account = ledger_find(ledger, key);
    return LIKELY(account) ? account : pfa_history_open(ledger, key);
}

static SLOW_PATH struct account *try_again(struct ledger *ledger, union account_key key,
                                           const void *caller)
{
    for (int attempt = 1; attempt <= CAPTURE_ATTEMPTS; attempt++) {
        key.stack_id = attempt < CAPTURE_ATTEMPTS
                           ? pfa_capture_stack(caller, pfa_options.stack_depth)
                           : LOST_STACK_ID;
        struct account *account = use_account(ledger, key);
        if (account)
            return account;
    }
    ledger_end_use(ledger);
    return NULL;
}

static uint8_t key_class_of(size_t size)
{
    if (size <= LARGEST_SMALL_SIZE)
        return (uint8_t)small_class_of(size);
    unsigned steps = size_step_of(size) - size_step_of(LARGEST_SMALL_SIZE + 1);
    return (uint8_t)LESSER(SMALL_CLASSES + steps, FOLDED_SIZES - 1);
}

static struct account *account_for(struct ledger *ledger, const struct allocation *allocation)
{
    union account_key key = {
        .stack_id = pfa_capture_stack(allocation->caller, pfa_options.stack_depth),
        .tag = pfa_current_tag(),
        .size_class = key_class_of(allocation->requested_size),
        .bucket = (uint8_t)bucket_of(allocation->requested_size),
    };
    struct account *account = use_account(ledger, key);
    return LIKELY(account) ? account : try_again(ledger, key, allocation->caller);
}

/* Later than the thread's last even on a coarse clock, as a header's birth must be. */
static uint64_t time_of_birth(void)
{
    static THREAD_LOCAL uint64_t last;
    uint64_t now = pfa_sample_time();
    return last = GREATER(now, last + 1);
}

static int64_t rounding_of(const struct sample *sample, size_t usable_size)
{
    double bytes = sample->weight * (double)(int64_t)(usable_size - sample->requested_size);
    return (int64_t)LESSER(bytes, 0x1p61);
}

bool pfa_profiler_chunk_sampled(const struct allocation *allocation, float rate,
                                struct chunk_header *header)
{
    struct sample sample = { .weight = pfa_sampler_accept(allocation->usable_size, rate),
                             .requested_size = allocation->requested_size };
    if (sample.weight == 0)
        return false;
    pfa_pause_depth++; /* The host may have replaced a function that is called from here. */
    struct thread_record *thread = header ? current_thread() : NULL;
    sample.account = thread ? account_for(&thread->ledger, allocation) : NULL;
    if (sample.account) {
        sample.stack_id = account_key(sample.account).stack_id;
        if (UNLIKELY(sample.stack_id == LOST_STACK_ID))
            pfa_sampling_history.lost_stacks++;
        sample.birth = time_of_birth();
        timeline_advance(sample.birth);
        pfa_peak_note_noise((sample.weight - 1) * (double)(int64_t)allocation->usable_size,
                            LOAD(pfa_sampling_history.has_gaps));
        pfa_peak_add_rounding(rounding_of(&sample, allocation->usable_size));
        pfa_account_add(sample.account, &sample);
        last_sampled = account_key(sample.account);
        ledger_end_use(&thread->ledger);
        header_publish(header, &sample);
    } else {
        pfa_sampling_history.lost_samples++;
    }
    pfa_pause_depth--;
    if (sample.account && hook_is_set()) {
        struct profalloc_chunk chunk = { allocation->chunk, allocation->usable_size, .is_live = 1 };
        pfa_chunk_add_header(&chunk, &sample, sample.birth);
        pfa_hook_call(&chunk);
    }
    pfa_peak_sound_alarm_if_due();
    return sample.account != NULL;
}

void pfa_profiler_sample_freed(void *address, size_t usable_size, const struct sample *sample)
{
    uint64_t now = pfa_sample_time();
    if (hook_is_set()) {
        struct profalloc_chunk chunk = { .address = address, .usable_size = usable_size };
        pfa_chunk_add_header(&chunk, sample, now);
        pfa_hook_call(&chunk);
    }
    timeline_advance(now);
    struct account *account = sample->account;
    bool is_own = pfa_thread && pfa_thread->ledger.number == LOAD(account->thread_number);
    pfa_account_subtract(sample, now, is_own);
    pfa_peak_add_rounding(-rounding_of(sample, usable_size));
    if (LOAD(account->counts_as_holding))
        pfa_history_note_free(account);
}

/* No sample need fall on the allocation that makes a counted peak, so the last one stands in. */
static void credit_last_sample(struct ledger *ledger, uint64_t peak)
{
    ledger_begin_use(ledger, last_sampled);
    struct account *account = ledger_find(ledger, last_sampled);
    if (account) {
        pfa_account_note_reaching(account, peak, LOAD(pfa_peak.time));
        pfa_peak_note_tipped(peak);
    }
    ledger_end_use(ledger);
}

uint64_t pfa_profiler_count(int64_t change, bool may_be_peak)
{
    may_be_peak = may_be_peak && pfa_pause_depth == 0 && !LOAD(pfa_sampling_history.has_gaps);
    /* A count can pass several rates' worth of bytes before any sample comes. */
    if (may_be_peak && LOAD(pfa_peak.phase) != PEAK_COUNTED)
        pfa_peak_note_noise((double)profalloc_get_sample_rate() - 1, false);
    uint64_t peak = pfa_peak_count(change, may_be_peak);
    if (peak != 0) {
        if (pfa_thread && last_sampled.word != 0)
            credit_last_sample(&pfa_thread->ledger, peak);
        pfa_peak_sound_alarm_if_due();
    }
    return LOAD(pfa_peak.highest);
}
