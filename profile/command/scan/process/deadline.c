/* A signal checks the deadline many times a second, and interrupts any wait that can be. Should it
 * not get through, as when the command is stopped or waits for a page, SIGKILL follows. */
#include "profile/command/scan/process/stop.h"

#include "alloc/base/kernel.h"
#include "alloc/base/os.h"
#include "profile/command/query/query.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { CHECK_MICROSECONDS = 20000 };
#define GRACE_NANOSECONDS (300 * (uint64_t)NANOSECONDS_PER_MILLISECOND)

/* The handler reads these, in any thread. */
static _Atomic uint64_t deadline; /* 0 for none */
static _Atomic int watched_thread;
static const char *_Atomic late_complaint, *_Atomic killed_complaint;

static int kill_timer;
static sigset_t mask_before;

static bool has_left_its_stop(int thread_id)
{
    siginfo_t news = { 0 };
    waitid(P_PID, (id_t)thread_id, &news, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL);
    return news.si_pid == 0 || news.si_code != CLD_TRAPPED;
}

static void check(int signal)
{
    (void)signal;
    int error = errno, thread_id = watched_thread;
    uint64_t due = deadline;
    bool is_killed = thread_id != 0 && has_left_its_stop(thread_id);
    if ((is_killed || pfa_os_time() > due) && atomic_exchange(&deadline, 0) != 0) {
        TELL(is_killed ? killed_complaint : late_complaint);
        _exit(EXIT_CANNOT_TELL);
    }
    errno = error;
}

/* The timer's calls are the kernel's own, since glibc 2.28 has them in another library. */
static void start_watch(void)
{
    struct sigevent kill = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
    long result = SYSTEM_CALL(timer_create, CLOCK_MONOTONIC, (long)&kill, (long)&kill_timer);
    if (result != 0)
        GIVE_UP("cannot scan: no timer to bound the stop: ", strerror((int)-result),
                "; raise ulimit -i");

    /* Ctrl-Z would keep the process waiting until the deadline. */
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask_before);
    mask = mask_before;
    sigaddset(&mask, SIGTSTP);
    sigaddset(&mask, SIGTTIN);
    sigaddset(&mask, SIGTTOU);
    sigdelset(&mask, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = check, .sa_flags = SA_RESTART }, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    struct timeval period = { .tv_usec = CHECK_MICROSECONDS };
    setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
}

void set_deadline(double seconds, const char *complaint)
{
    uint64_t left = (uint64_t)(seconds * NANOSECONDS_PER_SECOND);
    late_complaint = complaint;
    if (atomic_exchange(&deadline, pfa_os_time() + left) == 0)
        start_watch();
    left += GRACE_NANOSECONDS;
    struct itimerspec kill_time = { .it_value = { (time_t)(left / NANOSECONDS_PER_SECOND),
                                                  (long)(left % NANOSECONDS_PER_SECOND) } };
    SYSTEM_CALL(timer_settime, kill_timer, 0, (long)&kill_time);
}

void watch_stopped_thread(int thread_id, const char *complaint)
{
    killed_complaint = complaint;
    watched_thread = thread_id;
}

void lift_deadline(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    SYSTEM_CALL(timer_delete, kill_timer);
    deadline = 0;
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
}
