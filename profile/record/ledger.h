/* A ledger is one thread's accounts. */
#pragma once

#include "profile/record/account.h"

/* Past this, new combinations are counted without their stack. */
enum { MOST_ACCOUNTS = 1 << 22 };

struct ledger {
    struct account *_Atomic first;
    /* For its thread alone. */
    struct account **index; /* open addressing; without it the list is searched */
    uint32_t count;
    uint8_t index_bits;
    bool is_closed; /* its thread is ending, so an index would never be freed */
};

/* Held to read every account, or to close any. Sampling never waits for it. */
extern INTERNAL struct lock pfa_accounts_lock;
extern INTERNAL struct pool pfa_account_pool, pfa_account_index_pool;
extern INTERNAL _Atomic size_t pfa_account_count;

/* Finds or opens an account, or returns NULL. By the ledger's thread. */
struct account *pfa_ledger_account(struct ledger *ledger, uint64_t thread_number,
                                   union account_key key);
void pfa_ledger_close_index(struct ledger *ledger);

bool pfa_ledger_is_settled(const struct ledger *ledger);

/* Merges the accounts that have nothing live into another ledger, and returns whether that was
 * all of them. Under pfa_accounts_lock, once the thread is gone. */
bool pfa_ledger_fold(struct ledger *ledger, struct ledger *into, uint64_t into_number);
