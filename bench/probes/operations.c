/* Work for callgrind to count, in two phases that each end with a call of end_phase: the set-up,
 * then random replacement. Usage: operations STEPS CHUNKS THREADS SITES.
 * STEPS is for all threads together, and CHUNKS is what each keeps live. */
#include "bench/probes/call_paths.h"
#include "bench/workload.h"

#include <err.h>

enum { PATH_DEPTH = 10 };

static size_t steps_each, chunks_each, site_count;
static pthread_barrier_t barrier;

void end_phase(void);

__attribute__((noinline)) void end_phase(void)
{
    __asm__ volatile("" : : : "memory");
}

/* The default rate starts at 1 and widens with the bytes allocated. */
static void reach_steady_rate(void)
{
    for (size_t total = 0; total < 1024 * MIB; total += 64 * KIB)
        free(checked(malloc(64 * KIB)));
}

static void *make_object(void *state)
{
    return new_object(state);
}

static void replace_at_sites(uint64_t *state, struct object **objects, size_t steps)
{
    for (size_t step = 0; step < steps; step++) {
        size_t index = random_below(state, chunks_each);
        delete_object(objects[index]);
        objects[index] =
            call_along(random_below(state, site_count), PATH_DEPTH, make_object, state);
    }
}

static void end_phase_together(void)
{
    int role = pthread_barrier_wait(&barrier);
    if (role == PTHREAD_BARRIER_SERIAL_THREAD)
        end_phase();
    pthread_barrier_wait(&barrier);
}

static void *work(void *seed)
{
    uint64_t *state = seed;
    struct object **objects = new_objects(state, chunks_each);
    replace_at_sites(state, objects, chunks_each); /* a new heap has no holes yet */
    end_phase_together();
    replace_at_sites(state, objects, steps_each);
    end_phase_together();
    delete_objects(objects, chunks_each);
    return NULL;
}

static void replace_on_threads(size_t thread_count)
{
    struct worker {
        pthread_t thread;
        uint64_t state;
    } *workers = checked(calloc(thread_count, sizeof *workers));
    pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
    for (size_t index = 0; index < thread_count; index++) {
        workers[index].state = index;
        workers[index].thread = start_thread(work, &workers[index].state);
    }
    for (size_t index = 0; index < thread_count; index++)
        pthread_join(workers[index].thread, NULL);
    free(workers);
}

int main(int count, char **arguments)
{
    if (count != 5)
        errx(EXIT_FAILURE, "usage: operations STEPS CHUNKS THREADS SITES");
    size_t steps = parse_count(arguments[1]);
    reach_steady_rate();
    size_t thread_count = parse_count(arguments[3]);
    steps_each = steps / thread_count;
    chunks_each = parse_count(arguments[2]);
    site_count = parse_count(arguments[4]);
    replace_on_threads(thread_count);
    return 0;
}
