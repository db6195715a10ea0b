/* A ledger is one thread's accounts. One table finds the accounts of every ledger, so that a thread
 * costs no index, and any thread can close the accounts of one that sleeps. */
#pragma once

#include "alloc/base/pool.h"
#include "profile/record/account.h"

struct ledger {
    /* By its thread: the key of the account that it is adding to, which must stay open; or 0. */
    _Atomic uint64_t key_in_use;
    uint64_t number; /* the thread's; it never changes */
    /* Under pfa_history_lock. */
    LIST_HEAD(, account) empty;
    size_t account_count;
};

/* Held for a moment, to open, close or move an account or a thread's record. */
extern INTERNAL struct lock pfa_history_lock;
void pfa_history_acquire(void);

/* Apart, so that a few lasting summaries do not keep the pages of many passing accounts. */
extern INTERNAL struct pool pfa_account_pool, pfa_summary_pool;
extern INTERNAL struct chain_table pfa_accounts;
/* That of the last account to be opened. Under pfa_history_lock. */
extern INTERNAL uint64_t pfa_last_generation;

FAST_PATH uint32_t account_hash(const struct ledger *ledger, union account_key key)
{
    return chain_hash((key.word ^ key.word >> 32) + hash_word(ledger->number));
}

/* Without the lock it may miss, and only the ledger's thread may call it, with the key in use. */
FAST_PATH struct account *ledger_find(const struct ledger *ledger, union account_key key)
{
    struct chain_link *link = chain_first(&pfa_accounts, account_hash(ledger, key));
    for (; link; link = chain_next(link)) {
        struct account *account = (struct account *)link;
        /* The acquire pairs with pfa_account_open, so the ledger is no older than the key. */
        if (LIKELY(LOAD_ACQUIRE(account->key) == key.word && account->ledger == ledger))
            return account;
    }
    return NULL;
}

/* The thread stores its key and then loads the account's ledger; pfa_ledger_detach clears the
 * ledger and then loads the key. So one of the two sees the other, and gives way. */
FAST_PATH void ledger_begin_use(struct ledger *ledger, union account_key key)
{
    ledger->key_in_use = key.word;
}

FAST_PATH void ledger_end_use(struct ledger *ledger)
{
    STORE_RELEASE(ledger->key_in_use, 0); /* Pairs with the load in pfa_ledger_detach. */
}

/* The rest is under pfa_history_lock. */

/* Gives the key's stack a use. NULL if that stack has gone, or for want of memory. */
struct account *pfa_ledger_open(struct ledger *ledger, union account_key key, enum stack_use use);

/* Takes an account from its thread, unless it holds a sample or is about to. The caller then closes
 * it, or sets its ledger again. */
bool pfa_ledger_detach(struct ledger *ledger, struct account *account);

/* The account must be on no list, its generation be 0, and its stack's use be history. */
void pfa_ledger_close(struct ledger *ledger, struct account *account);
