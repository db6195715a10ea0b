/* Numbers threads, notices their ends, and keeps the records bounded. */
#include "profile/record/threads.h"

#include "alloc/heap/registry.h"
#include "profalloc.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* More than the one that each start or end of a thread adds, so that the queues catch up. */
enum { CHECKS_PER_THREAD = 3 };

TAILQ_HEAD(thread_queue, thread_record);

struct lock pfa_threads_lock;
RANK_LOCK(pfa_threads_lock, RANK_THREADS);
struct pool pfa_thread_pool = { .record_size = sizeof(struct thread_record),
                                .returns_memory = true };
RANK_LOCK(pfa_thread_pool.lock, RANK_POOL);
THREAD_LOCAL struct thread_record *pfa_thread;

/* Under the lock. */
static struct thread_queue running = TAILQ_HEAD_INITIALIZER(running);
static struct thread_queue ended = TAILQ_HEAD_INITIALIZER(ended);
static size_t running_count, ended_count;
static uint64_t last_number;
static struct thread_record *_Atomic main_thread; /* never folded */
static int process_id;

static struct ledger others; /* under pfa_accounts_lock */

static void read_own_name(char name[THREAD_NAME_SIZE])
{
    int errno_before = errno;
    prctl(PR_GET_NAME, name);
    errno = errno_before;
}

static void move_to_ended(struct thread_record *record)
{
    TAILQ_REMOVE(&running, record, queue);
    running_count--;
    TAILQ_INSERT_TAIL(&ended, record, queue);
    ended_count++;
    record->identity.has_ended = true;
}

static bool is_gone(struct thread_record *record)
{
    if (!record->is_gone && record->identity.system_id != 0)
        record->is_gone = pfa_os_thread_is_gone(process_id, record->identity.system_id);
    return record->is_gone;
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

static void fold_one_ended(void)
{
    struct thread_record *record = TAILQ_FIRST(&ended);
    TAILQ_REMOVE(&ended, record, queue);
    /* One that still holds samples keeps its whole history, unless there are a great many. */
    if (record->identity.number != 0 && is_gone(record) &&
        (ended_count > 2 * (size_t)ENDED_THREADS_KEPT || pfa_ledger_is_settled(&record->ledger)) &&
        pfa_ledger_fold(&record->ledger, &others, PROFALLOC_THREAD_OTHERS)) {
        ended_count--;
        pfa_pool_give(&pfa_thread_pool, record);
    } else {
        TAILQ_INSERT_TAIL(&ended, record, queue);
    }
}

/* Only tries the outer lock, so it neither inverts the order nor waits for a snapshot. */
static void make_room(void)
{
    static size_t checks_owed;
    for (int i = 0; i < CHECKS_PER_THREAD && running_count > ENDED_THREADS_KEPT; i++)
        check_one_running();
    checks_owed = ended_count > ENDED_THREADS_KEPT ? checks_owed + CHECKS_PER_THREAD : 0;
    if (checks_owed == 0 || !lock_try(&pfa_accounts_lock))
        return;
    for (; checks_owed != 0 && ended_count > ENDED_THREADS_KEPT; checks_owed--)
        fold_one_ended();
    lock_release(&pfa_accounts_lock);
}

static struct thread_record *add_record(struct thread_identity identity)
{
    struct thread_record *record = pfa_pool_take(&pfa_thread_pool);
    if (!record)
        return NULL;
    lock_acquire(&pfa_threads_lock);
    make_room();
    if (process_id == 0)
        process_id = getpid();
    bool is_main = !main_thread && identity.system_id == process_id;
    if (is_main)
        main_thread = record;
    identity.number = is_main ? 0 : ++last_number;
    *record = (struct thread_record){ .identity = identity };
    TAILQ_INSERT_TAIL(&running, record, queue);
    running_count++;
    lock_release(&pfa_threads_lock);
    return record;
}

struct thread_record *pfa_thread_enrol(void)
{
    struct thread_identity identity = { .parent_number = PROFALLOC_THREAD_UNKNOWN,
                                        .system_id = pfa_os_thread_id() };
    /* The loader resets thread-local variables after ifunc resolvers, which may allocate. */
    if (main_thread && identity.system_id == process_id && !main_thread->is_gone)
        return pfa_thread = main_thread;
    read_own_name(identity.name);
    return pfa_thread = add_record(identity);
}

struct thread_record *pfa_thread_announce(uint32_t creation_stack_id)
{
    const struct thread_record *parent = current_thread();
    struct thread_identity identity = {
        .parent_number = parent ? parent->identity.number : PROFALLOC_THREAD_UNKNOWN,
        .creation_stack_id = creation_stack_id,
    };
    read_own_name(identity.parent_name);
    memcpy(identity.name, identity.parent_name, THREAD_NAME_SIZE); /* as the kernel does */
    return add_record(identity);
}

void pfa_thread_begin(struct thread_record *record)
{
    int system_id = pfa_os_thread_id();
    lock_acquire(&pfa_threads_lock);
    record->identity.system_id = system_id;
    lock_release(&pfa_threads_lock);
    pfa_thread = record;
    pfa_watch_thread_end();
}

void pfa_thread_withdraw(struct thread_record *record)
{
    /* A snapshot may be about to read its ledger. */
    lock_acquire(&pfa_accounts_lock);
    lock_acquire(&pfa_threads_lock);
    TAILQ_REMOVE(&running, record, queue);
    running_count--;
    last_number -= record->identity.number == last_number;
    lock_release(&pfa_threads_lock);
    lock_release(&pfa_accounts_lock);
    pfa_pool_give(&pfa_thread_pool, record);
}

void pfa_thread_end(void)
{
    struct thread_record *record = pfa_thread;
    if (!record)
        return;
    char name[THREAD_NAME_SIZE] = "";
    read_own_name(name);
    pfa_ledger_close_index(&record->ledger);
    lock_acquire(&pfa_threads_lock);
    memcpy(record->identity.name, name, sizeof name);
    if (!record->identity.has_ended)
        move_to_ended(record);
    make_room();
    lock_release(&pfa_threads_lock);
}

void pfa_threads_after_fork_in_child(void)
{
    process_id = getpid();
    if (pfa_thread)
        pfa_thread->identity.system_id = pfa_os_thread_id();
    for (struct thread_record *record = TAILQ_FIRST(&running), *next; record; record = next) {
        next = TAILQ_NEXT(record, queue);
        if (record != pfa_thread) {
            record->is_gone = true;
            record->ledger.index = NULL; /* Its thread may have been replacing it. */
            move_to_ended(record);
        }
    }
}

void pfa_threads_visit(void (*visit)(const struct thread_identity *identity,
                                     const struct ledger *ledger, void *context),
                       void *context)
{
    const struct thread_record *record;
    lock_acquire(&pfa_threads_lock);
    TAILQ_FOREACH (record, &running, queue)
        visit(&record->identity, &record->ledger, context);
    TAILQ_FOREACH (record, &ended, queue)
        visit(&record->identity, &record->ledger, context);
    if (others.first) {
        const struct thread_identity identity = { .number = PROFALLOC_THREAD_OTHERS,
                                                  .parent_number = PROFALLOC_THREAD_UNKNOWN,
                                                  .has_ended = true };
        visit(&identity, &others, context);
    }
    lock_release(&pfa_threads_lock);
}
