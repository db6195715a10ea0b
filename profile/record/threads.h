/* A record for each thread: who it is, who created it, and its ledger. The records of long-ended
 * threads are folded into one, except while something that they allocated is live. */
#pragma once

#include "profile/record/ledger.h"

#include <sys/queue.h>

enum { THREAD_NAME_SIZE = 16, ENDED_THREADS_KEPT = 1024 };

struct thread_identity {
    uint64_t number, parent_number;
    uint32_t creation_stack_id;
    int system_id; /* 0 until it runs */
    bool has_ended;
    char name[THREAD_NAME_SIZE], parent_name[THREAD_NAME_SIZE];
};

struct thread_record {
    /* Under pfa_threads_lock; the number never changes. */
    TAILQ_ENTRY(thread_record) queue;
    struct thread_identity identity;
    bool is_gone; /* it will run no more code, not even a late destructor */

    struct ledger ledger;
    /* Carried from pthread_create to the new thread. */
    void *(*routine)(void *);
    void *argument;
};

extern INTERNAL struct lock pfa_threads_lock;
extern INTERNAL struct pool pfa_thread_pool;
extern INTERNAL THREAD_LOCAL struct thread_record *pfa_thread;

/* Makes a record for a calling thread that has none, and returns it; or NULL. */
struct thread_record *pfa_thread_enrol(void);

static inline struct thread_record *current_thread(void)
{
    return LIKELY(pfa_thread) ? pfa_thread : pfa_thread_enrol();
}

/* The parent announces a thread, which then either begins or is withdrawn. */
struct thread_record *pfa_thread_announce(uint32_t creation_stack_id);
void pfa_thread_begin(struct thread_record *record);
void pfa_thread_withdraw(struct thread_record *record);
void pfa_thread_end(void);

/* Finds the pthread_create that the wrapper calls. */
void pfa_thread_create_start(void);

void pfa_threads_after_fork_in_child(void);

/* Under pfa_accounts_lock, which keeps the ledgers alive. `visit` runs under pfa_threads_lock. */
void pfa_threads_visit(void (*visit)(const struct thread_identity *identity,
                                     const struct ledger *ledger, void *context),
                       void *context);
