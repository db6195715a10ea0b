/* Opens and closes accounts. */
#include "profile/record/ledger.h"

#include "profalloc.h"

#define ACCOUNT_POOL                                                                           \
    {                                                                                          \
        .record_size = sizeof(struct account), .link_offset = offsetof(struct account, queue), \
        .returns_memory = true                                                                 \
    }

struct lock pfa_history_lock;
struct pool pfa_account_pool = ACCOUNT_POOL;
struct pool pfa_summary_pool = ACCOUNT_POOL;
RANK_LOCK(pfa_history_lock, RANK_THREADS);
RANK_LOCK(pfa_account_pool.lock, RANK_POOL);
RANK_LOCK(pfa_summary_pool.lock, RANK_POOL);
SPARSE_TABLE struct chain_table pfa_accounts;
uint64_t pfa_last_generation;

void pfa_history_acquire(void)
{
    /* Enough to outlast a round of folding. A thread that slept instead would often wake to find
     * that the other had taken the lock again. Once one does sleep, the holder is not running. */
    enum { PATIENT_SPINS = 100000 };
    for (int spin = 0; spin < PATIENT_SPINS && !pfa_holds_every_lock; spin++) {
        uint32_t state = LOAD(pfa_history_lock.state);
        if (state == LOCK_CONTENDED)
            break;
        if (state == LOCK_FREE && lock_try(&pfa_history_lock))
            return;
    }
    lock_acquire(&pfa_history_lock);
}

static struct pool *pool_of(const struct ledger *ledger)
{
    return ledger->number == PROFALLOC_THREAD_OTHERS ? &pfa_summary_pool : &pfa_account_pool;
}

struct account *pfa_ledger_open(struct ledger *ledger, union account_key key, enum stack_use use)
{
    if (!pfa_stack_change_use(key.stack_id, USE_NONE, use))
        return NULL;
    struct account *account =
        pfa_chains_prepare(&pfa_accounts) ? pfa_pool_take(pool_of(ledger)) : NULL;
    if (!account) {
        pfa_stack_change_use(key.stack_id, use, USE_NONE);
        return NULL;
    }
    pfa_account_open(account, ledger->number, key, ++pfa_last_generation);
    account->ledger = ledger;
    ledger->account_count++;
    pfa_chains_add(&pfa_accounts, &account->link, account_hash(ledger, key));
    return account;
}

bool pfa_ledger_detach(struct ledger *ledger, struct account *account)
{
    account->ledger = NULL;
    if (ledger->key_in_use != LOAD(account->key) && pfa_account_is_empty(account))
        return true;
    account->ledger = ledger;
    return false;
}

void pfa_ledger_close(struct ledger *ledger, struct account *account)
{
    STORE(account->ledger, NULL);
    ledger->account_count--;
    pfa_chains_remove(&pfa_accounts, &account->link);
    pfa_stack_change_use(account_key(account).stack_id, USE_HISTORY, USE_NONE);
    pfa_pool_give(pool_of(ledger), account);
}
