/* Keeps the history within its budget. An account is history once it is settled, that is, once all
 * its samples have been freed. Past the budget the oldest are folded into summaries, a few at a
 * time, by whichever thread adds to the history. docs/sampling.md has the figures. */
#pragma once

#include "profile/record/threads.h"

/* Finds or opens the account for a key that the ledger's thread has in use. NULL if its stack has
 * gone since it was captured, or for want of memory. */
struct account *pfa_history_open(struct ledger *ledger, union account_key key);

/* After a free from an account that counts as holding samples. It may have been closed since. */
void pfa_history_note_free(struct account *account);

/* Takes a few steps towards the budget. Under pfa_history_lock. */
void pfa_history_tidy(void);

/* A reading is a mark's pass over the accounts, or a census's last resort. Readings take turns, but
 * samples never wait for one. The accounts that it sees stay open until it ends, and so do their
 * stacks and their threads' records. If the history is full it does not see those opened since,
 * which can so be folded under it. */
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
