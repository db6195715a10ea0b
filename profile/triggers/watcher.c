/* The watcher opens no descriptor and takes no lock. It starts a thread for each report, which can
 * have descriptors to itself because, unlike the watcher, it is never the one that runs exit. */
#include "profile/triggers/watcher.h"

#include "alloc/os.h"
#include "profile/options.h"
#include "profile/options/complain.h"
#include "profile/peak.h"
#include "profile/snapshot.h"
#include "profile/triggers/report_signal.h"
#include "profile/triggers/reports.h"
#include "profile/triggers/standard_error.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* How often the watcher looks at what cannot wake it: the peak and the other threads. */
    TICK = NANOSECONDS_PER_SECOND / 10,
    /* The rolling file follows a slow climb each second, and a steep one, of a quarter, sooner. */
    PEAK_PAUSE = NANOSECONDS_PER_SECOND,
    STEEP_PEAK_PAUSE = NANOSECONDS_PER_SECOND / 4,
    STEEP_DIVISOR = 4,
    /* And it never takes more than a quarter of a core. */
    PEAK_PAUSE_PER_COST = 3,
};

struct schedule {
    uint64_t next_interval;
    uint64_t last_peak_time, last_peak_cost;
};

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

static void *write_in_isolation(void *occasion)
{
    struct report_guard guard = pfa_report_begin();
    pfa_stderr_isolate_thread();
    pfa_reports_write(*(enum occasion *)occasion);
    pfa_report_end(guard);
    return NULL;
}

static void write_report(enum occasion occasion)
{
    pthread_t writer;
    if (pthread_create(&writer, NULL, write_in_isolation, &occasion) == 0)
        pthread_join(writer, NULL);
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
    uint64_t peak = pfa_peak_bytes(), recorded = pfa_reports_recorded_peak(), now = pfa_os_time();
    if (!pfa_options.peak_output || peak <= recorded)
        return;
    uint64_t pause = peak - recorded >= recorded / STEEP_DIVISOR ? STEEP_PEAK_PAUSE : PEAK_PAUSE;
    pause = GREATER(pause, PEAK_PAUSE_PER_COST * schedule->last_peak_cost);
    if (now - schedule->last_peak_time < pause)
        return;
    write_report(ON_PEAK);
    schedule->last_peak_time = pfa_os_time();
    schedule->last_peak_cost = schedule->last_peak_time - now;
}

static void *watch(void *unused)
{
    struct report_guard guard = pfa_report_begin();
    prctl(PR_SET_NAME, "profalloc");
    struct schedule schedule = { .next_interval = UINT64_MAX };
    if (pfa_options.interval)
        schedule.next_interval = after(pfa_os_time(), pfa_options.interval);
    while (!is_last_thread()) {
        uint64_t now = pfa_os_time();
        uint64_t until_interval = schedule.next_interval - LESSER(now, schedule.next_interval);
        if (pfa_report_signal_wait(LESSER(until_interval, TICK)))
            write_report(ON_SIGNAL);
        follow_timer(&schedule);
        follow_peak(&schedule);
    }
    pfa_report_end(guard);
    return unused;
}

static void start_thread(void)
{
    struct report_guard guard = pfa_report_begin();
    has_main_thread_ended = false;
    pthread_setspecific(main_thread_key, &main_thread_key);
    threads_before = count_threads();

    sigset_t all, mask_before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask_before);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    if (error == 0) {
        pthread_detach(watcher);
    } else {
        COMPLAIN(pfa_stderr_find(),
                 "no report before exit: cannot start a thread: ", strerrordesc_np(error));
    }
    pfa_report_end(guard);
}

void pfa_watcher_start(void)
{
    if (!is_needed())
        return;
    pthread_key_create(&main_thread_key, note_main_thread_end);
    pfa_report_signal_claim();
    start_thread();
}

void pfa_watcher_after_fork_in_child(void)
{
    if (is_needed())
        start_thread();
}
