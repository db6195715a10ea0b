/* Bounds the memory spent on allocations that have been freed. An account whose samples have all
 * been freed is empty, and the empty accounts are the history. Past its budget the oldest are
 * folded into summaries, which keeps every total and gives up detail. history.c tells how. */
#pragma once

#include "profile/record/threads.h"

/* Finds or opens the account for a key that the ledger's thread has in use. NULL if its stack has
 * gone since it was captured, or for want of memory. */
struct account *pfa_history_open(struct ledger *ledger, union account_key key);

/* After a free from an account that counts as holding samples. It may have been closed since. */
void pfa_history_note_free(struct account *account);

/* Takes a few steps towards the budget. Under pfa_history_lock. */
void pfa_history_tidy(void);

/* A reading holds folding back, for a pass over the accounts that must meet each just once: a mark,
 * or a census that has not found a quiet moment. Readings take turns, and no sample waits for one.
 *
 * The accounts that a reading sees stay open until it ends, with their stacks and their threads'
 * records. So that the history stays bounded meanwhile, it stops seeing new accounts once the
 * history is full. Those are folded as soon as they are empty. */
void pfa_reading_begin(void);
void pfa_reading_end(void);
/* Returns once the reading that is under way, if any, has ended. */
void pfa_reading_outwait(void);

/* The first generation that the reading does not see. */
extern INTERNAL _Atomic uint64_t pfa_first_unseen;

static inline bool reading_sees(const struct account *account)
{
    /* Pairs with pfa_account_open, which follows any change of the first unseen. */
    uint64_t generation = LOAD_ACQUIRE(account->generation);
    return generation != 0 && generation < LOAD(pfa_first_unseen);
}

/* Visits the accounts and summaries that the reading sees, until `visit` returns other than 0. */
int pfa_reading_visit(int (*visit)(struct account *account, void *context), void *context);
