/* A heap whose every figure is known. Creates the file "ready", and waits to be killed. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

enum { ROWS = 4000, LEAKS = 100, SCRATCH = 5000 };

static void *volatile rows[ROWS], *volatile blobs[3];

/* 3,000 of 100 bytes stay. */
static NAMED void keep_rows(void)
{
    for (int i = 0; i < ROWS; i++)
        rows[i] = calloc(1, 100);
    for (int i = 0; i < ROWS; i += 4) {
        free(rows[i]);
        rows[i] = NULL;
    }
}

static NAMED void keep_blobs(void)
{
    blobs[0] = calloc(1, 300000);
    blobs[1] = calloc(1, 40000000);
    blobs[2] = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static NAMED void leak_lines(void)
{
    for (int i = 0; i < LEAKS; i++)
        rows[0] = memset(malloc(900), 'x', 900);
    rows[0] = NULL;
}

/* Leaves free chunks in its tlabs, which nothing points to and which are no leak. */
static NAMED void use_scratch(void)
{
    static void *volatile scratch[SCRATCH];
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < SCRATCH; i++)
            scratch[i] = malloc(i % 1000 == 0 ? 100000 : 48);
        for (int i = 0; i < SCRATCH; i++) {
            free(scratch[i]);
            scratch[i] = NULL;
        }
    }
}

static NAMED void wipe_stack(void)
{
    char bytes[1 << 15];
    explicit_bzero(bytes, sizeof bytes);
}

static void *work(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    leak_lines();
    use_scratch();
    wipe_stack();
    close(open("ready", O_CREAT | O_WRONLY, 0666));
    for (;;)
        pause();
    return unused;
}

int main(void)
{
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    prctl(PR_SET_PDEATHSIG, 9);
    keep_rows();
    keep_blobs();
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
