/* Finds a thread's accounts by key, and folds away those of threads that are long gone. */
#include "profile/record/ledger.h"

#include "profile/record/unwind/stack_depot.h"

#include <string.h>

enum { LONGEST_UNINDEXED = 8, FIRST_INDEX_BITS = 8 };

#define INDEX_SIZE(bits) (sizeof(struct account *) << (bits))

struct lock pfa_accounts_lock;
RANK_LOCK(pfa_accounts_lock, RANK_ACCOUNTS);
struct pool pfa_account_pool = { .record_size = sizeof(struct account), .returns_memory = true };
RANK_LOCK(pfa_account_pool.lock, RANK_POOL);
/* The smallest indexes come from a pool, so that a crowd of threads adds no mappings. */
struct pool pfa_account_index_pool = { .record_size = INDEX_SIZE(FIRST_INDEX_BITS),
                                       .returns_memory = true };
RANK_LOCK(pfa_account_index_pool.lock, RANK_POOL);
_Atomic size_t pfa_account_count;

static struct account **slot_for(const struct ledger *ledger, uint64_t key)
{
    size_t slot = hash_word(key ^ key >> 32) >> (64 - ledger->index_bits);
    /* The first is usually the one, and a sample is about to write most of it. */
    for (size_t at = CACHE_LINE; at <= offsetof(struct account, at_peak); at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)ledger->index[slot] + at));
    while (ledger->index[slot] && LOAD(ledger->index[slot]->key) != key)
        slot = (slot + 1) & (((size_t)1 << ledger->index_bits) - 1);
    return &ledger->index[slot];
}

static void free_index(struct ledger *ledger)
{
    if (ledger->index && ledger->index_bits == FIRST_INDEX_BITS)
        pfa_pool_give(&pfa_account_index_pool, ledger->index);
    else if (ledger->index)
        pfa_os_unmap(ledger->index, INDEX_SIZE(ledger->index_bits));
    ledger->index = NULL;
}

void pfa_ledger_close_index(struct ledger *ledger)
{
    free_index(ledger);
    ledger->is_closed = true;
}

static void rebuild_index(struct ledger *ledger)
{
    free_index(ledger);
    ledger->index_bits = (uint8_t)GREATER(highest_bit(ledger->count) + 2, FIRST_INDEX_BITS);
    if (ledger->index_bits > FIRST_INDEX_BITS)
        ledger->index = pfa_os_map(INDEX_SIZE(ledger->index_bits), 0);
    else if ((ledger->index = pfa_pool_take(&pfa_account_index_pool)))
        memset(ledger->index, 0, INDEX_SIZE(FIRST_INDEX_BITS));
    for (struct account *account = ledger->first; account && ledger->index; account = account->next)
        *slot_for(ledger, LOAD(account->key)) = account;
}

static SLOW_PATH struct account *open_account(struct ledger *ledger, uint64_t thread_number,
                                              union account_key key)
{
    if (LOAD(pfa_account_count) >= MOST_ACCOUNTS && key.stack_id != LOST_STACK_ID)
        return NULL;
    struct account *account = pfa_pool_take(&pfa_account_pool);
    if (!account)
        return NULL;
    pfa_account_count++;
    pfa_account_open(account, thread_number, key);
    account->next = ledger->first;
    ledger->first = account;
    ledger->count++;
    if (ledger->index && ledger->count < (size_t)1 << (ledger->index_bits - 1))
        *slot_for(ledger, key.word) = account;
    else if (ledger->count > LONGEST_UNINDEXED && !ledger->is_closed)
        rebuild_index(ledger);
    return account;
}

struct account *pfa_ledger_account(struct ledger *ledger, uint64_t thread_number,
                                   union account_key key)
{
    struct account *account = ledger->index ? *slot_for(ledger, key.word) : LOAD(ledger->first);
    while (account && LOAD(account->key) != key.word)
        account = account->next;
    return account ? account : open_account(ledger, thread_number, key);
}

bool pfa_ledger_is_settled(const struct ledger *ledger)
{
    const struct account *account = ledger->first;
    while (account && pfa_account_is_settled(account))
        account = account->next;
    return !account;
}

bool pfa_ledger_fold(struct ledger *ledger, struct ledger *into, uint64_t into_number)
{
    pfa_ledger_close_index(ledger);
    struct account *kept = NULL;
    for (struct account *account = ledger->first, *next; account; account = next) {
        next = account->next;
        struct account *heir = pfa_account_is_settled(account)
                                   ? pfa_ledger_account(into, into_number, account_key(account))
                                   : NULL;
        if (heir) {
            pfa_account_merge(heir, account);
            pfa_pool_give(&pfa_account_pool, account);
            pfa_account_count--;
        } else {
            account->next = kept;
            kept = account;
        }
    }
    ledger->first = kept;
    return kept == NULL;
}
