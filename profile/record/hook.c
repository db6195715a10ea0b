/* Keeps the hook and its context together, without a lock for those who call it. */
#include "profile/record/hook.h"

#include "profile/record/account.h"
#include "profile/record/sampler.h"
#include "profile/record/tags.h"

/* Written under the lock. The sequence is odd meanwhile. */
struct lock pfa_hook_lock;
RANK_LOCK(pfa_hook_lock, RANK_RECORDS);
hook_function *_Atomic pfa_hook;
static void *_Atomic hook_context;
static _Atomic uint64_t sequence;

static THREAD_LOCAL bool is_in_hook;

void profalloc_set_hook(hook_function *hook, void *context)
{
    lock_acquire(&pfa_hook_lock);
    sequence++;
    pfa_hook = hook;
    hook_context = context;
    sequence++;
    lock_release(&pfa_hook_lock);
}

bool pfa_profiler_watches_frees(void)
{
    return hook_is_set();
}

void pfa_hook_call(const struct profalloc_chunk *chunk)
{
    uint64_t before = sequence;
    hook_function *hook = pfa_hook;
    void *context = hook_context;
    if (before % 2 == 1 || sequence != before) {
        lock_acquire(&pfa_hook_lock);
        hook = pfa_hook;
        context = hook_context;
        lock_release(&pfa_hook_lock);
    }
    if (!hook || is_in_hook)
        return;
    struct own_work guard = pfa_report_begin();
    is_in_hook = true;
    hook(chunk, context);
    is_in_hook = false;
    pfa_report_end(guard);
}

void pfa_chunk_add_header(struct profalloc_chunk *chunk, const struct sample *sample, uint64_t now)
{
    chunk->stack_id = sample->stack_id;
    chunk->requested_size = sample->requested_size;
    chunk->weight = sample->weight;
    chunk->age = (double)(GREATER(now, sample->birth) - sample->birth) / NANOSECONDS_PER_SECOND;
    chunk->type = pfa_tag_name(account_key(sample->account).tag);
    chunk->thread = LOAD(sample->account->thread_number);
}
