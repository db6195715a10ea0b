/* The watcher opens no descriptor and takes no lock. It starts a thread for each report, which can
 * have descriptors to itself because, unlike the watcher, it is never the one that runs exit. */
#include "profile/runtime/triggers/triggers.h"

#include "alloc/base/lock.h"
#include "alloc/base/os.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/record/peak.h"
#include "profile/runtime/triggers/reports.h"
#include "profile/runtime/triggers/standard_error.h"
#include "profile/support/options.h"
#include "profile/support/writer.h"

#include <errno.h>
#include <linux/capability.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* How often the watcher looks at what does not wake it: a creeping peak and the other threads.
     */
    TICK = NANOSECONDS_PER_SECOND / 10,
    /* Below the alarm, the rolling file follows each second, with at most a quarter of a core. */
    PEAK_PAUSE = NANOSECONDS_PER_SECOND,
    PEAK_PAUSE_PER_COST = 3,
    /* Between looks at a thread that is starting or ending: about as long as either takes. */
    NAP = NANOSECONDS_PER_SECOND / 20000,
};

struct schedule {
    uint64_t next_interval;
    uint64_t last_peak_time, last_peak_cost;
};

struct own_thread {
    pthread_t handle;
    atomic_int id; /* 0 until it runs */
};

struct report_job {
    struct own_thread thread;
    enum occasion occasion;
};

/* What belongs to one process. The lock guards pauses and restarts; no report takes it. */
static struct {
    struct lock lock;
    int process_id;
    unsigned pauses;
    bool is_running;
    atomic_bool should_end;
    struct own_thread thread;
    struct schedule schedule; /* the running thread's */
} watcher;

/* Its destructor tells that the main thread ended without ending the process. */
static pthread_key_t main_thread_key;
static atomic_bool has_main_thread_ended;
/* As count_threads gave before the watcher started. An emulator has threads of its own. */
static nlink_t threads_before;

static bool is_needed(void)
{
    return pfa_options.signal || pfa_options.interval || pfa_options.peak_output;
}

/* The number of threads plus a constant, or 0 without /proc. An ended main thread still counts. */
static nlink_t count_threads(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 ? tasks.st_nlink : 0;
}

/* When the last thread returns, libc calls exit. So the watcher has only to return. */
static bool is_last_thread(void)
{
    return has_main_thread_ended && (threads_before == 0 || count_threads() <= threads_before + 1);
}

static void note_main_thread_end(void *unused)
{
    (void)unused;
    has_main_thread_ended = true;
}

static void nap(void)
{
    nanosleep(&(struct timespec){ .tv_nsec = NAP }, NULL);
}

static bool exists(const struct own_thread *thread)
{
    return tgkill(getpid(), thread->id, 0) == 0;
}

/* The kernel still counts a thread for a moment after pthread_join returns. */
static void await_removal(const struct own_thread *thread)
{
    pthread_join(thread->handle, NULL);
    while (exists(thread))
        nap();
    /* The id goes just before the rest, under a kernel lock that this call waits for. */
    sigset_t unused;
    sigpending(&unused);
}

static void *write_in_isolation(void *context)
{
    struct report_job *job = context;
    struct own_work guard = pfa_report_begin();
    job->thread.id = pfa_os_thread_id();
    pfa_stderr_isolate_thread();
    pfa_reports_write(job->occasion);
    pfa_report_end(guard);
    return NULL;
}

static void write_report(enum occasion occasion)
{
    struct report_job job = { .occasion = occasion };
    if (pthread_create(&job.thread.handle, NULL, write_in_isolation, &job) == 0)
        await_removal(&job.thread);
    else
        pfa_reports_write(occasion);
}

static uint64_t after(uint64_t time, uint64_t duration)
{
    return time + LESSER(duration, UINT64_MAX - time);
}

static void follow_timer(struct schedule *schedule)
{
    if (pfa_os_time() < schedule->next_interval)
        return;
    write_report(ON_INTERVAL);
    schedule->next_interval = after(schedule->next_interval, pfa_options.interval);
    /* After a slow report or a stopped process, do not write the missed ones in a burst. */
    if (schedule->next_interval <= pfa_os_time())
        schedule->next_interval = after(pfa_os_time(), pfa_options.interval);
}

static void follow_peak(struct schedule *schedule)
{
    if (!pfa_options.peak_output || pfa_peak_bytes() <= pfa_reports_recorded_peak())
        return;
    uint64_t now = pfa_os_time();
    uint64_t pause = GREATER(PEAK_PAUSE, PEAK_PAUSE_PER_COST * schedule->last_peak_cost);
    if (now - schedule->last_peak_time < pause && !pfa_peak_alarm_is_due())
        return;
    write_report(ON_PEAK);
    pfa_peak_alarm_arm();
    schedule->last_peak_time = pfa_os_time();
    schedule->last_peak_cost = schedule->last_peak_time - now;
}

static void *watch(void *unused)
{
    struct own_work guard = pfa_report_begin();
    struct schedule *schedule = &watcher.schedule;
    watcher.thread.id = pfa_os_thread_id();
    pfa_stream_limit_waits();
    prctl(PR_SET_NAME, "profalloc");
    /* At least one round, so that frequent pauses cannot starve the reports. */
    do {
        uint64_t now = pfa_os_time();
        uint64_t until_interval = schedule->next_interval - LESSER(now, schedule->next_interval);
        if (pfa_report_signal_wait(LESSER(until_interval, TICK)))
            write_report(ON_SIGNAL);
        follow_timer(schedule);
        follow_peak(schedule);
    } while (!watcher.should_end && !is_last_thread());
    pfa_peak_alarm_disarm();
    pfa_report_end(guard);
    return unused;
}

static void block_all_signals(sigset_t *mask_before)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, mask_before);
}

static void start_thread(void)
{
    watcher.should_end = false;
    watcher.thread.id = 0;
    sigset_t mask_before;
    block_all_signals(&mask_before);
    pfa_peak_alarm_arm();
    int error = pthread_create(&watcher.thread.handle, NULL, watch, NULL);
    watcher.is_running = error == 0;
    if (error != 0)
        pfa_peak_alarm_disarm();
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    if (error != 0)
        COMPLAIN(pfa_stderr_find(), "no report before exit: cannot start a thread: ",
                 error == EINVAL ? "the process has made or joined a namespace for its children"
                                 : strerrordesc_np(error));
}

static void enter_process(void)
{
    has_main_thread_ended = false;
    pthread_setspecific(main_thread_key, &main_thread_key);
    threads_before = count_threads();
    memset(&watcher, 0, sizeof watcher);
    watcher.schedule.next_interval =
        pfa_options.interval ? after(pfa_os_time(), pfa_options.interval) : UINT64_MAX;
    start_thread();
    watcher.process_id = getpid();
}

void pfa_watcher_start(void)
{
    if (!is_needed())
        return;
    pthread_key_create(&main_thread_key, note_main_thread_end);
    pfa_report_signal_claim();
    enter_process();
}

void pfa_watcher_after_fork_in_child(void)
{
    pfa_peak_alarm_disarm();
    /* A signal handler forked in the middle of malloc. Starting a thread allocates, and would wait
     * for ever for the lock that the interrupted code holds. */
    if (is_needed() && pfa_locks_held == 0)
        enter_process();
}

/* Not in a child of vfork or clone, which has no watcher. Nor in a signal handler that interrupted
 * the holder of a lock, for which a report may be waiting. */
static bool may_lock(void)
{
    return watcher.process_id != 0 && watcher.process_id == getpid() && pfa_locks_held == 0;
}

struct hold {
    struct own_work guard;
    sigset_t mask_before;
};

/* With signals blocked, because a handler that found the lock held could write no exit report. */
static struct hold hold_watcher(void)
{
    struct hold hold = { .guard = pfa_report_begin() };
    block_all_signals(&hold.mask_before);
    lock_acquire(&watcher.lock);
    return hold;
}

static void release_watcher(const struct hold *hold)
{
    lock_release(&watcher.lock);
    pfa_report_end(hold->guard);
    pthread_sigmask(SIG_SETMASK, &hold->mask_before, NULL);
}

/* Needs the lock. The caller is the watcher itself if that runs the exit handlers. */
static bool is_another_thread(void)
{
    while (watcher.is_running && watcher.thread.id == 0)
        nap();
    return watcher.is_running && watcher.thread.id != pfa_os_thread_id() && exists(&watcher.thread);
}

static uint64_t effective_capabilities(int thread_id)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, thread_id };
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = { 0 };
    syscall(SYS_capget, &header, halves);
    return (uint64_t)halves[1].effective << 32 | halves[0].effective;
}

bool pfa_watcher_has_other_capabilities(void)
{
    if (!may_lock())
        return false;
    struct hold hold = hold_watcher();
    bool differs = is_another_thread() && effective_capabilities(watcher.thread.id) !=
                                              effective_capabilities(pfa_os_thread_id());
    release_watcher(&hold);
    return differs;
}

bool pfa_watcher_pause(void)
{
    if (!may_lock())
        return false;
    struct hold hold = hold_watcher();
    bool must_end = is_another_thread(), is_paused = must_end || watcher.pauses != 0;
    if (must_end) {
        watcher.should_end = true;
        pfa_report_signal_end_wait(watcher.thread.id);
        await_removal(&watcher.thread);
        watcher.is_running = false;
    }
    watcher.pauses += is_paused;
    release_watcher(&hold);
    return is_paused;
}

void pfa_watcher_resume(void)
{
    struct hold hold = hold_watcher();
    /* It is 0 in a child that was forked during the pause, and has a watcher already. */
    if (watcher.pauses != 0 && --watcher.pauses == 0)
        start_thread();
    release_watcher(&hold);
}
