/* Prints the seconds that `profalloc report` takes on this process, and the seconds of work that a
 * thread of it loses meanwhile. Usage: reading COMMAND HEAP_MIB. */
#include "bench/probes/large_heap.h"
#include "bench/workload.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPEATS = 15, OBJECTS = 100000, STEPS_PER_BATCH = 1000 };

static atomic_size_t batches_done;

static _Noreturn void *work(void *unused)
{
    (void)unused;
    uint64_t state = 1;
    for (struct object **objects = new_objects(&state, OBJECTS);; batches_done++)
        replace_objects(&state, objects, OBJECTS, STEPS_PER_BATCH);
}

static void read_this_process(char *command)
{
    char id[16];
    (void)snprintf(id, sizeof id, "%d", getpid());
    posix_spawn_file_actions_t silenced;
    posix_spawn_file_actions_init(&silenced);
    posix_spawn_file_actions_addopen(&silenced, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = { command, "report", id, NULL };
    int child, status = 1;
    if (posix_spawn(&child, command, &silenced, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    if (status != 0)
        errx(EXIT_FAILURE, "the reading failed");
    posix_spawn_file_actions_destroy(&silenced);
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: reading COMMAND HEAP_MIB");
    unsetenv("LD_PRELOAD");
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    fill_heap(parse_count(arguments[2]) * MIB);
    start_thread(work, NULL);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = seconds_now(), at_start = (double)batches_done;
        read_this_process(arguments[1]);
        double middle = seconds_now(), at_middle = (double)batches_done, seconds = middle - start;
        usleep((useconds_t)(seconds * 1e6));
        double unread_pace = ((double)batches_done - at_middle) / (seconds_now() - middle);
        printf("%f %f\n", seconds, seconds - (at_middle - at_start) / unread_pace);
    }
    return 0;
}
