/* PTRACE_SEIZE sends no signal and changes nothing in the process, so there is nothing to undo. */
#include "profile/command/scan/process/stop.h"

#include "alloc/base/os.h"
#include "profile/command/query/query.h"
#include "profile/command/scan/resources.h"
#include "profile/report/text/figures.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { POLL_MICROSECONDS = 100, LARGEST_REGISTER_SET = 16 * KIB };

/* The time allowed for a stop, in seconds: for any process, and for each thing that it has. Those
 * are about ten times what they take on an idle machine. */
#define LEAST_ALLOWANCE 2.5
#define SECONDS_PER_RESIDENT_KIB (10.0 / MIB)
#define SECONDS_PER_SWAPPED_KIB (60.0 / MIB)
#define SECONDS_PER_THREAD 1e-3
#define SECONDS_PER_DESCRIPTOR 1e-4
/* The tests of a build may all exit at once, on a machine that is far from idle. */
#define FACTOR_AT_EXIT 20

struct traced_thread {
    int id;
    int signal; /* that it was about to get when it stopped */
    bool is_stopped;
};

static int compare_ids(const void *first, const void *second)
{
    return ((const struct traced_thread *)first)->id - ((const struct traced_thread *)second)->id;
}

struct thread_status {
    bool has_ended;
    long tracer;
    double allowance; /* for all that its process has */
};

/* 0 if the line is another's. */
static long number_after(const char *key, const char *line)
{
    return strncmp(line, key, strlen(key)) == 0 ? strtol(line + strlen(key), NULL, 10) : 0;
}

static struct thread_status status_of(int thread_id)
{
    static const struct {
        const char *key;
        double seconds;
    } costs[] = { { "VmRSS:", SECONDS_PER_RESIDENT_KIB },
                  { "HugetlbPages:", SECONDS_PER_RESIDENT_KIB },
                  { "VmSwap:", SECONDS_PER_SWAPPED_KIB },
                  { "Threads:", SECONDS_PER_THREAD },
                  { "FDSize:", SECONDS_PER_DESCRIPTOR } };
    struct thread_status status = { .has_ended = true, .allowance = LEAST_ALLOWANCE };
    char *path = new_text("/proc/%d/status", thread_id), line[256];
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "State:\t", strlen("State:\t")) == 0)
            status.has_ended = strchr("ZX", line[strlen("State:\t")]);
        status.tracer += number_after("TracerPid:", line);
        for (size_t i = 0; i < COUNT_OF(costs); i++)
            status.allowance += (double)number_after(costs[i].key, line) * costs[i].seconds;
    }
    if (file)
        (void)fclose(file);
    free(path);
    return status;
}

/* `seconds` count from the start of the stop. */
static void allow(struct stop *stop, double seconds, const char *reason)
{
    char *earlier = stop->late_complaint;
    seconds *= stop->is_exiting ? FACTOR_AT_EXIT : 1;
    stop->late_complaint = new_text("cannot scan process %d: it was let go after %.1f s, since %s",
                                    stop->process_id, seconds, reason);
    double spent = (double)(pfa_os_time() - stop->began) / NANOSECONDS_PER_SECOND;
    set_deadline(GREATER(seconds - spent, 0), stop->late_complaint);
    free(earlier);
}

/* Returns false for a thread that has ended. */
static bool seize(const struct stop *stop, int thread_id)
{
    if (ptrace(PTRACE_SEIZE, thread_id, 0, 0) == 0) {
        ptrace(PTRACE_INTERRUPT, thread_id, 0, 0);
        return true;
    }
    int error = errno;
    struct thread_status status = status_of(thread_id);
    if (status.has_ended)
        return false;
    /* A thread that calls exec takes over the id of the main one. */
    if (status.tracer == getpid() || error == ESRCH)
        GIVE_UP(stop->killed_complaint);
    if (status.tracer != 0)
        GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)stop->process_id), ": process ",
                UNSIGNED((uint64_t)status.tracer), " is tracing it; detach that debugger or scan");
    GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)stop->process_id),
            ": ptrace: ", strerror(error),
            "; a scan needs what gdb -p needs, such as root or CAP_SYS_PTRACE");
}

/* The stop is left unreported, since only then does the kernel still deliver a signal that the
 * thread stopped for, should this command be killed. */
static void await_stop(struct traced_thread *thread, int process_id)
{
    for (;; usleep(POLL_MICROSECONDS)) {
        siginfo_t news = { 0 };
        int result =
            waitid(P_PID, (id_t)thread->id, &news, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL);
        if (result == 0 && news.si_pid != 0 && news.si_code == CLD_TRAPPED) {
            thread->signal = news.si_status >> 8 == 0 ? news.si_status : 0;
            return;
        }
        /* A main thread that ends before the others is not reported. */
        if (result != 0 || news.si_pid != 0 ||
            (thread->id == process_id && status_of(process_id).has_ended)) {
            /* An exec would wait for this zombie until its tracer has heard of it. */
            waitpid(thread->id, NULL, WNOHANG | __WALL);
            thread->is_stopped = false;
            return;
        }
    }
}

/* One thread is stopped before any other is seized, so that its death can tell of an exec: that
 * waits for the seized threads, while PTRACE_SEIZE waits for the exec. */
static void watch_first(struct stop *stop, struct traced_thread *thread)
{
    await_stop(thread, stop->process_id);
    if (thread->is_stopped) {
        stop->first_stopped = thread->id;
        watch_stopped_thread(thread->id, stop->killed_complaint);
    }
}

/* Returns whether the process has a thread that was not listed before. */
static bool seize_new_threads(struct stop *stop)
{
    char *path = new_text("/proc/%d/task", stop->process_id);
    DIR *folder = opendir(path);
    if (!folder && errno == ENOENT)
        GIVE_UP(stop->killed_complaint);
    if (!folder)
        GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)stop->process_id), ": ", path, ": ",
                strerror(errno));
    size_t known = stop->count;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct traced_thread thread = { .id = (int)strtol(entry->d_name, NULL, 10) };
        if (thread.id <= 0 || bsearch(&thread, stop->threads, known, sizeof thread, compare_ids))
            continue;
        /* One that has ended may have started another first, so it too calls for a new listing. */
        thread.is_stopped = seize(stop, thread.id);
        if (thread.is_stopped && stop->first_stopped == 0)
            watch_first(stop, &thread);
        *APPEND(stop->threads, stop->count) = thread;
    }
    closedir(folder);
    free(path);
    return stop->count != known;
}

static void read_registers(int thread_id, struct still_threads *threads)
{
    static const unsigned types[] = { NT_PRSTATUS, NT_PRFPREG, VECTOR_REGISTERS,
                                      THREAD_POINTER_REGISTERS };
    static uint64_t buffer[LARGEST_REGISTER_SET / sizeof(uint64_t)];
    add_thread(threads, thread_id);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct iovec set = { buffer, sizeof buffer };
        if (types[i] != 0 && ptrace(PTRACE_GETREGSET, thread_id, (uintptr_t)types[i], &set) == 0)
            add_registers(threads, types[i], buffer, set.iov_len);
    }
    end_thread(threads);
}

void stop_process(struct stop *stop, int process_id, struct still_threads *threads)
{
    stop->process_id = process_id;
    stop->killed_complaint = new_text(
        "cannot scan process %d: it exited or started another program meanwhile", process_id);
    stop->threads = NEW_ARRAY(struct traced_thread, 1);
    stop->began = pfa_os_time();
    allow(stop, LEAST_ALLOWANCE,
          "one of its threads stayed in the kernel, as in vfork or on a slow disk; try again");
    for (size_t known = 0; seize_new_threads(stop); known = stop->count) {
        for (size_t i = known; i < stop->count; i++) {
            if (stop->threads[i].is_stopped)
                await_stop(&stop->threads[i], process_id);
        }
        qsort(stop->threads, stop->count, sizeof *stop->threads, compare_ids);
    }
    if (stop->first_stopped == 0)
        GIVE_UP(stop->killed_complaint);
    allow(stop, status_of(stop->first_stopped).allowance,
          "its memory was too slow to read; try again when the machine is less busy, or scan a "
          "core of it");
    for (size_t i = 0; i < stop->count; i++) {
        if (stop->threads[i].is_stopped)
            read_registers(stop->threads[i].id, threads);
    }
}

double resume_process(struct stop *stop)
{
    watch_stopped_thread(0, stop->killed_complaint);
    for (size_t i = 0; i < stop->count; i++) {
        const struct traced_thread *thread = &stop->threads[i];
        /* Only SIGKILL takes a thread out of its stop, and the parent must not wait for us. */
        if (thread->is_stopped &&
            ptrace(PTRACE_DETACH, thread->id, 0, (uintptr_t)thread->signal) != 0)
            GIVE_UP(stop->killed_complaint);
    }
    double seconds = (double)(pfa_os_time() - stop->began) / NANOSECONDS_PER_SECOND;
    lift_deadline();
    free_array(stop->threads);
    free(stop->killed_complaint);
    free(stop->late_complaint);
    return seconds;
}
