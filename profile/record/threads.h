/* A record for each thread: who it is, who created it, and its ledger. Nothing here makes a system
 * call but clock_gettime, since a thread may have forbidden itself the rest. */
#pragma once

#include "profile/record/ledger.h"

#include <pthread.h>

enum { THREAD_NAME_SIZE = 16 };

struct thread_identity {
    uint64_t number, parent_number;
    uint32_t creation_stack_id;
    int system_id;   /* 0 until it runs */
    uint64_t handle; /* its pthread_t; 0 unless it is known and running */
    bool has_ended;
    char name[THREAD_NAME_SIZE], parent_name[THREAD_NAME_SIZE];
};

enum thread_state {
    THREAD_FREE,
    THREAD_RUNNING,
    THREAD_ENDED,   /* history */
    THREAD_HOLDING, /* long ended, and kept only for its live samples */
};

/* Under pfa_history_lock, but for the ledger and the name. */
struct thread_record {
    _Alignas(CACHE_LINE) struct ledger ledger;
    /* In words, so that a thread can rename itself without a lock. */
    _Atomic uint64_t name[THREAD_NAME_SIZE / sizeof(uint64_t)];
    char parent_name[THREAD_NAME_SIZE];
    uint64_t parent_number;
    uint32_t creation_stack_id;
    int system_id;
    enum thread_state state;
    bool is_gone; /* it will run no more code, not even a late destructor */
    TAILQ_ENTRY(thread_record) queue;
    struct chain_link by_handle;
    pthread_t handle; /* 0 unless it is known and running */
};

/* Carried from a thread's creator to the new thread. Until that runs, the program may have no other
 * pointer to the argument, so a scan reads these. A free one has none. */
struct thread_start {
    struct thread_record *record;
    void *(*routine)(void *);
    void *argument;
};

extern INTERNAL struct pool pfa_thread_pool, pfa_thread_start_pool;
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

/* Lets the parent name a thread that has yet to begin. By now the record may be another thread's,
 * and `handle` freed by a thread that did begin. */
void pfa_thread_was_created(struct thread_record *record, uint64_t number, const pthread_t *handle);

/* The first takes no lock. Both take the start of a name that is too long. */
void pfa_thread_rename_self(const char *name);
void pfa_thread_rename(pthread_t handle, const char *name);

/* Finds the functions that the wrappers call, and reads the calling thread's name. */
void pfa_thread_create_start(void);

void pfa_threads_after_fork_in_child(void);

/* The rest is for the history, under pfa_history_lock. */
extern INTERNAL size_t pfa_ended_thread_count;

/* NULL if there is none, or if it may still run code; that one then goes last. */
struct thread_record *pfa_thread_oldest_ended(void);
/* For that thread, once it has no empty account. Its record stays while it has others. */
void pfa_thread_forget(struct thread_record *record);
/* When one of a ledger's accounts is empty. */
void pfa_thread_gains_history(struct ledger *ledger);
