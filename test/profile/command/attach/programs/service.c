/* A service to be read from outside. It sets itself up as its argument says, prints its own report
 * to own.json, creates the file "ready", and waits for its input to end. */
#include "profalloc.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

enum { ROWS = 1000, BUSY_THREADS = 3, SLOTS = 256 };

static void *volatile rows[ROWS], *volatile kept[4];
static pthread_barrier_t barrier;

static NAMED void load_rows(void)
{
    PROFALLOC_SCOPED_TAG("row");
    for (int i = 0; i < ROWS; i++)
        rows[i] = malloc(100);
    for (int i = 0; i < ROWS; i += 4)
        free(rows[i]);
}

static NAMED void load_blobs(void)
{
    kept[0] = memset(malloc(300000), 1, 300000);
    kept[1] = malloc(40 << 20);
}

static NAMED void *keep_one(void *unused)
{
    kept[2] = malloc(777);
    prctl(PR_SET_NAME, "keeper");
    pthread_barrier_wait(&barrier);
    for (;;)
        pause();
    return unused;
}

static NAMED void *replace_at_random(void *seed)
{
    static void *_Atomic slots[SLOTS];
    /* A reading sums a row for each size class of each thread, ended ones too. So each thread
     * keeps to a few small sizes and one large one, which differ from the next thread's. */
    size_t small = (uintptr_t)seed * 40503 % 3000, large = (uintptr_t)seed * 2654435761 % 3000000;
    for (uint64_t state = (uintptr_t)seed, round = 0; round < 20000; round++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        size_t size = round % 512 == 0 ? large : small + (state >> 40) % (small / 8 + 1);
        free(atomic_exchange(&slots[state >> 56], malloc(size)));
    }
    return NULL;
}

/* Its threads come and go, and free each other's blocks. */
static void *stay_busy(void *unused)
{
    for (uintptr_t seed = 1;; seed++) {
        pthread_t threads[BUSY_THREADS];
        for (uintptr_t i = 0; i < BUSY_THREADS; i++)
            pthread_create(&threads[i], NULL, replace_at_random, (void *)(seed * BUSY_THREADS + i));
        for (int i = 0; i < BUSY_THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    return unused;
}

/* `command` is what to become once the input has ended, or NULL. */
static void *serve(void *command)
{
    char byte;
    close(open("ready", O_CREAT | O_WRONLY, 0666));
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    if (command)
        execlp(command, command, "60", (char *)NULL);
    _exit(0);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    load_blobs();
    profalloc_mark();
    load_rows();
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, keep_one, NULL);
    pthread_barrier_wait(&barrier);
    if (strcmp(mode, "busy") == 0)
        pthread_create(&thread, NULL, stay_busy, NULL);
    else
        profalloc_dump("own.json");
    if (strcmp(mode, "private") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(mode, "headless") == 0) {
        pthread_create(&thread, NULL, serve, NULL);
        pthread_exit(NULL);
    }
    serve(strcmp(mode, "exec") == 0 ? "sleep" : NULL);
}
