/* A service that knows nothing of the library: hog HELD [ORDER]...
 * It builds a table of HELD MiB, and prints a line. Each USR1 then makes it carry out the next
 * order, and print another: N takes N MiB more at 200 MiB a second, and sN at 4 MiB a second; mN
 * maps N MiB; rN reserves N MiB and writes none of it; f frees what it took; x exits; d forbids
 * reading it, or allows that again. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, ROW = 4096, FAST_NANOSECONDS = 5000000, SLOW_NANOSECONDS = 250000000 };

#define SITE __attribute__((noinline)) static void

static void *volatile held;
static void **rows;

SITE build_table(size_t bytes)
{
    held = memset(malloc(bytes + 1), 1, bytes);
}

SITE cache_row(void)
{
    void **row = memset(malloc(ROW), 1, ROW); /* guilty */
    *row = rows;
    rows = row;
}

SITE map_arena(size_t bytes)
{
    held = memset(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
                  bytes);
}

SITE reserve_buffer(size_t bytes)
{
    held = malloc(bytes);
}

static void rise(size_t mebibytes, long nanoseconds_for_each)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    while (mebibytes-- != 0) {
        for (int i = 0; i < MIB / ROW; i++)
            cache_row();
        due.tv_nsec += nanoseconds_for_each;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
}

static void free_rows(void)
{
    for (void **row; (row = rows); free(row))
        rows = *row;
    malloc_trim(0);
}

static void obey(const char *order)
{
    size_t count = strtoul(order + strspn(order, "smr"), NULL, 10);
    if (*order == 'x')
        exit(0);
    if (*order == 'f')
        free_rows();
    else if (*order == 'd')
        prctl(PR_SET_DUMPABLE, (long)!prctl(PR_GET_DUMPABLE));
    else if (*order == 'm')
        map_arena(count * MIB);
    else if (*order == 'r')
        reserve_buffer(count * MIB);
    else
        rise(count, *order == 's' ? SLOW_NANOSECONDS : FAST_NANOSECONDS);
}

int main(int count, char **words)
{
    sigset_t orders;
    sigemptyset(&orders);
    sigaddset(&orders, SIGUSR1);
    sigprocmask(SIG_BLOCK, &orders, NULL);
    /* Where Yama is on, only an ancestor could otherwise read the process. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    build_table(strtoul(words[1], NULL, 10) * MIB);
    for (int next = 2, signal; write(STDOUT_FILENO, "\n", 1) == 1; next++) {
        sigwait(&orders, &signal);
        obey(next < count ? words[next] : "0");
    }
    return 1;
}
