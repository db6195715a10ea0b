/* Numbers threads, follows their names, and notices their ends. */
#include "profile/record/threads.h"

#include "alloc/heap/registry.h"
#include "profalloc.h"
#include "profile/record/history.h"
#include "profile/record/root.h"

#include <string.h>

enum {
    /* Beside more running threads than this, each new one checks that some still run. */
    UNCHECKED_THREADS = 256,
    /* More than the one that it adds, so that the checks catch up. */
    CHECKS_PER_THREAD = 3,
};

TAILQ_HEAD(thread_queue, thread_record);

struct pool pfa_thread_pool = { .record_size = sizeof(struct thread_record),
                                .link_offset = offsetof(struct thread_record, queue),
                                .returns_memory = true };
RANK_LOCK(pfa_thread_pool.lock, RANK_POOL);
struct pool pfa_thread_start_pool = { .record_size = sizeof(struct thread_start),
                                      .returns_memory = true };
RANK_LOCK(pfa_thread_start_pool.lock, RANK_POOL);
THREAD_LOCAL struct thread_record *pfa_thread;
/* What a thread called itself before it had a record. */
static THREAD_LOCAL char early_name[THREAD_NAME_SIZE];

/* Under pfa_history_lock. */
static struct thread_queue running = TAILQ_HEAD_INITIALIZER(running);
static struct thread_queue ended = TAILQ_HEAD_INITIALIZER(ended);
static size_t running_count;
size_t pfa_ended_thread_count;
static SPARSE_TABLE struct chain_table by_handle;
static uint64_t last_number;
static struct thread_record *_Atomic main_thread; /* never forgotten */

static void write_name(struct thread_record *record, const char *name)
{
    uint64_t words[COUNT_OF(record->name)] = { 0 };
    memcpy(words, name, strnlen(name, THREAD_NAME_SIZE - 1));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        STORE(record->name[i], words[i]);
}

static void read_name(const struct thread_record *record, char name[THREAD_NAME_SIZE])
{
    uint64_t words[COUNT_OF(record->name)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = LOAD(record->name[i]);
    memcpy(name, words, sizeof words);
}

static struct thread_record *find_by_handle(pthread_t handle)
{
    struct chain_link *link = chain_first(&by_handle, chain_hash(handle));
    for (; link; link = chain_next(link)) {
        struct thread_record *record =
            (struct thread_record *)((char *)link - offsetof(struct thread_record, by_handle));
        if (record->handle == handle)
            return record;
    }
    return NULL;
}

static void drop_handle(struct thread_record *record)
{
    if (record && record->handle) {
        pfa_chains_remove(&by_handle, &record->by_handle);
        record->handle = 0;
    }
}

static void set_handle(struct thread_record *record, pthread_t handle)
{
    if (record->handle || !pfa_chains_prepare(&by_handle))
        return;
    drop_handle(find_by_handle(handle)); /* That thread ended without notice. */
    record->handle = handle;
    pfa_chains_add(&by_handle, &record->by_handle, chain_hash(handle));
}

static void leave_running(struct thread_record *record)
{
    TAILQ_REMOVE(&running, record, queue);
    running_count--;
    drop_handle(record);
}

static void join_ended(struct thread_record *record)
{
    record->state = THREAD_ENDED;
    TAILQ_INSERT_TAIL(&ended, record, queue);
    pfa_ended_thread_count++;
    pfa_stack_change_use(record->creation_stack_id, USE_LIVE, USE_HISTORY);
}

static void move_to_ended(struct thread_record *record)
{
    leave_running(record);
    if (record == main_thread)
        record->state = THREAD_HOLDING;
    else
        join_ended(record);
}

static void discard(struct thread_record *record, enum stack_use use)
{
    record->state = THREAD_FREE;
    pfa_stack_change_use(record->creation_stack_id, use, USE_NONE);
    pfa_pool_give(&pfa_thread_pool, record);
}

static bool is_gone(struct thread_record *record)
{
    if (!record->is_gone && record->system_id != 0)
        record->is_gone = pfa_os_thread_is_gone(pfa_os_process_id(), record->system_id);
    return record->is_gone;
}

struct thread_record *pfa_thread_oldest_ended(void)
{
    struct thread_record *record = TAILQ_FIRST(&ended);
    if (!record || is_gone(record))
        return record;
    TAILQ_REMOVE(&ended, record, queue);
    TAILQ_INSERT_TAIL(&ended, record, queue);
    return NULL;
}

void pfa_thread_forget(struct thread_record *record)
{
    TAILQ_REMOVE(&ended, record, queue);
    pfa_ended_thread_count--;
    if (record->ledger.account_count == 0) {
        discard(record, USE_HISTORY);
    } else {
        record->state = THREAD_HOLDING;
        pfa_stack_change_use(record->creation_stack_id, USE_HISTORY, USE_LIVE);
    }
}

void pfa_thread_gains_history(struct ledger *ledger)
{
    struct thread_record *record = (struct thread_record *)ledger;
    if (record->state == THREAD_HOLDING && record != main_thread)
        join_ended(record);
}

/* A thread that is first sampled in its last round of key destructors ends without notice. */
static void check_one_running(void)
{
    struct thread_record *record = TAILQ_FIRST(&running);
    if (is_gone(record)) {
        move_to_ended(record);
    } else {
        TAILQ_REMOVE(&running, record, queue);
        TAILQ_INSERT_TAIL(&running, record, queue);
    }
}

static struct thread_record *add_record(const struct thread_identity *identity)
{
    uint32_t stack_id = identity->creation_stack_id;
    if (!pfa_stack_change_use(stack_id, USE_NONE, USE_LIVE))
        stack_id = LOST_STACK_ID;
    struct thread_record *record = pfa_pool_take(&pfa_thread_pool);
    if (!record) {
        pfa_stack_change_use(stack_id, USE_LIVE, USE_NONE);
        return NULL;
    }
    bool is_main = !main_thread && identity->system_id == pfa_os_process_id();
    *record = (struct thread_record){ .ledger.number = is_main ? 0 : ++last_number,
                                      .parent_number = identity->parent_number,
                                      .creation_stack_id = stack_id,
                                      .system_id = identity->system_id,
                                      .state = THREAD_RUNNING };
    write_name(record, identity->name);
    memcpy(record->parent_name, identity->parent_name, THREAD_NAME_SIZE);
    if (is_main)
        main_thread = record;
    for (int i = 0; i < CHECKS_PER_THREAD && running_count > UNCHECKED_THREADS; i++)
        check_one_running();
    TAILQ_INSERT_TAIL(&running, record, queue);
    running_count++;
    pfa_history_tidy();
    return record;
}

struct thread_record *pfa_thread_enrol(void)
{
    struct thread_identity identity = { .parent_number = PROFALLOC_THREAD_UNKNOWN,
                                        .system_id = pfa_os_thread_id() };
    memcpy(identity.name, early_name, THREAD_NAME_SIZE);
    pfa_history_acquire();
    /* The loader resets thread-local variables after ifunc resolvers, which may allocate. */
    if (main_thread && identity.system_id == pfa_os_process_id() && !main_thread->is_gone)
        pfa_thread = main_thread;
    else if ((pfa_thread = add_record(&identity)))
        set_handle(pfa_thread, pthread_self());
    lock_release(&pfa_history_lock);
    return pfa_thread;
}

struct thread_record *pfa_thread_announce(uint32_t creation_stack_id)
{
    const struct thread_record *parent = current_thread();
    struct thread_identity identity = {
        .parent_number = parent ? parent->ledger.number : PROFALLOC_THREAD_UNKNOWN,
        .creation_stack_id = creation_stack_id,
    };
    if (parent)
        read_name(parent, identity.parent_name);
    memcpy(identity.name, identity.parent_name, THREAD_NAME_SIZE); /* as the kernel does */
    pfa_history_acquire();
    struct thread_record *record = add_record(&identity);
    lock_release(&pfa_history_lock);
    return record;
}

void pfa_thread_was_created(struct thread_record *record, uint64_t number, const pthread_t *handle)
{
    pfa_history_acquire();
    if (record->state == THREAD_RUNNING && record->ledger.number == number &&
        record->system_id == 0)
        set_handle(record, *handle);
    lock_release(&pfa_history_lock);
}

void pfa_thread_begin(struct thread_record *record)
{
    int system_id = pfa_os_thread_id();
    pfa_history_acquire();
    record->system_id = system_id;
    set_handle(record, pthread_self());
    lock_release(&pfa_history_lock);
    pfa_thread = record;
    pfa_watch_thread_end();
}

void pfa_thread_withdraw(struct thread_record *record)
{
    pfa_history_acquire();
    leave_running(record);
    last_number -= record->ledger.number == last_number;
    discard(record, USE_LIVE);
    lock_release(&pfa_history_lock);
}

void pfa_thread_end(void)
{
    struct thread_record *record = pfa_thread;
    if (!record)
        return;
    pfa_history_acquire();
    if (record->state == THREAD_RUNNING)
        move_to_ended(record);
    pfa_history_tidy();
    lock_release(&pfa_history_lock);
}

void pfa_thread_rename_self(const char *name)
{
    if (pfa_thread)
        write_name(pfa_thread, name);
    else
        strncpy(early_name, name, THREAD_NAME_SIZE - 1);
}

void pfa_thread_rename(pthread_t handle, const char *name)
{
    pfa_history_acquire();
    struct thread_record *record = find_by_handle(handle);
    if (record)
        write_name(record, name);
    lock_release(&pfa_history_lock);
}

void pfa_threads_after_fork_in_child(void)
{
    uint64_t lost_before = pfa_root.threads_lost_in_forks;
    for (struct thread_record *record = TAILQ_FIRST(&running), *next; record; record = next) {
        next = TAILQ_NEXT(record, queue);
        if (record != pfa_thread) {
            record->is_gone = true;
            ledger_end_use(&record->ledger);
            move_to_ended(record);
            pfa_root.threads_lost_in_forks++;
        }
    }
    if (pfa_root.threads_lost_in_forks != lost_before)
        pfa_root.threads_lost_at = pfa_os_time();
}
