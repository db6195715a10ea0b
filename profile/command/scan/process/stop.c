/* PTRACE_SEIZE sends no signal and changes nothing in the process, so there is nothing to undo. */
#include "profile/command/scan/process/stop.h"

#include "alloc/base/os.h"
#include "profile/command/inspect/inspect.h"
#include "profile/command/scan/array.h"
#include "profile/report/text/figures.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum {
    /* The others stand still meanwhile. A thread that waits for a disk, or in vfork, cannot stop.
     */
    PATIENCE_SECONDS = 3,
    POLL_MICROSECONDS = 100,
    LARGEST_REGISTER_SET = 16 * KIB,
};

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
};

static struct thread_status status_of(int thread_id)
{
    struct thread_status status = { .has_ended = true };
    char *path = new_text("/proc/%d/status", thread_id), line[256];
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "State:\t", strlen("State:\t")) == 0)
            status.has_ended = strchr("ZX", line[strlen("State:\t")]);
        if (strncmp(line, "TracerPid:", strlen("TracerPid:")) == 0)
            status.tracer = strtol(line + strlen("TracerPid:"), NULL, 10);
    }
    if (file)
        (void)fclose(file);
    free(path);
    return status;
}

/* Returns false for a thread that has ended. */
static bool seize(int process_id, int thread_id)
{
    if (ptrace(PTRACE_SEIZE, thread_id, 0, 0) == 0) {
        ptrace(PTRACE_INTERRUPT, thread_id, 0, 0);
        return true;
    }
    int error = errno;
    struct thread_status status = status_of(thread_id);
    if (status.has_ended)
        return false;
    if (status.tracer != 0)
        GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)process_id), ": process ",
                UNSIGNED((uint64_t)status.tracer), " is tracing it; detach that debugger or scan");
    GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)process_id), ": ptrace: ", strerror(error),
            "; a scan needs what gdb -p needs, such as root or CAP_SYS_PTRACE");
}

/* Returns whether the process has a thread that was not listed before. */
static bool seize_new_threads(struct stop *stop, int process_id)
{
    char *path = new_text("/proc/%d/task", process_id);
    DIR *folder = opendir(path);
    if (!folder)
        GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)process_id), ": ", path, ": ",
                strerror(errno));
    size_t known = stop->count;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct traced_thread thread = { .id = (int)strtol(entry->d_name, NULL, 10) };
        if (thread.id <= 0 || bsearch(&thread, stop->threads, known, sizeof thread, compare_ids))
            continue;
        /* One that has ended may have started another first, so it too calls for a new listing. */
        thread.is_stopped = seize(process_id, thread.id);
        *APPEND(stop->threads, stop->count) = thread;
    }
    closedir(folder);
    free(path);
    return stop->count != known;
}

/* The stop is left unreported, since only then does the kernel still deliver a signal that the
 * thread stopped for, should this command be killed. */
static void await_stop(struct traced_thread *thread, int process_id, uint64_t deadline)
{
    for (bool is_late = false;; is_late = pfa_os_time() > deadline) {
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
            thread->is_stopped = false;
            return;
        }
        if (is_late)
            GIVE_UP("cannot stop process ", UNSIGNED((uint64_t)process_id), ": its thread ",
                    UNSIGNED((uint64_t)thread->id), " has been in the kernel for ",
                    UNSIGNED(PATIENCE_SECONDS), " s, as in vfork or a slow disk; try again");
        usleep(POLL_MICROSECONDS);
    }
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
}

void stop_process(struct stop *stop, int process_id, struct still_threads *threads)
{
    /* Ctrl-Z would leave the process stopped for as long as the command is. */
    sigset_t pauses;
    sigemptyset(&pauses);
    sigaddset(&pauses, SIGTSTP);
    sigaddset(&pauses, SIGTTIN);
    sigaddset(&pauses, SIGTTOU);
    sigprocmask(SIG_BLOCK, &pauses, &stop->mask_before);

    stop->threads = NEW_ARRAY(struct traced_thread, 1);
    stop->began = pfa_os_time();
    for (size_t known = 0; seize_new_threads(stop, process_id); known = stop->count) {
        uint64_t deadline = pfa_os_time() + (uint64_t)PATIENCE_SECONDS * NANOSECONDS_PER_SECOND;
        for (size_t i = known; i < stop->count; i++) {
            if (stop->threads[i].is_stopped)
                await_stop(&stop->threads[i], process_id, deadline);
        }
        qsort(stop->threads, stop->count, sizeof *stop->threads, compare_ids);
    }
    for (size_t i = 0; i < stop->count; i++) {
        if (stop->threads[i].is_stopped)
            read_registers(stop->threads[i].id, threads);
    }
}

double resume_process(struct stop *stop)
{
    for (size_t i = 0; i < stop->count; i++) {
        const struct traced_thread *thread = &stop->threads[i];
        /* One that ended while it was traced stays a zombie until its tracer has heard of it. */
        if (ptrace(PTRACE_DETACH, thread->id, 0, (uintptr_t)thread->signal) != 0)
            waitpid(thread->id, NULL, WNOHANG | __WALL);
    }
    double seconds = (double)(pfa_os_time() - stop->began) / NANOSECONDS_PER_SECOND;
    sigprocmask(SIG_SETMASK, &stop->mask_before, NULL);
    free_array(stop->threads);
    return seconds;
}
