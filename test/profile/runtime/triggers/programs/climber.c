/* Takes memory as fast as it can, in the way that its argument names, and is then killed at once.
 * It knows nothing of the library. */
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLIMB = 64 << 20, PIECE = 4096, THREADS = 4 };

static void *volatile held;

__attribute__((noinline)) static void climb(size_t total, size_t piece)
{
    for (size_t taken = 0; taken < total; taken += piece)
        held = malloc(piece);
}

static void *climb_share(void *unused)
{
    climb(CLIMB / THREADS, PIECE);
    return unused;
}

static void climb_in_threads(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, climb_share, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static int climb_in_loader(struct dl_phdr_info *module, size_t size, void *unused)
{
    climb(CLIMB / 2, CLIMB / 2);
    return 1;
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "";
    if (strcmp(way, "child") == 0 && fork() != 0) {
        wait(NULL);
        _exit(0);
    }
    if (strcmp(way, "threads") == 0) {
        climb_in_threads();
    } else if (strcmp(way, "locks") == 0) {
        flockfile(stderr);
        dl_iterate_phdr(climb_in_loader, NULL);
        climb(CLIMB / 2, CLIMB / 2);
    } else {
        climb(CLIMB, strcmp(way, "leap") == 0 ? CLIMB : PIECE);
    }
    return strcmp(way, "exit") == 0 ? 0 : raise(SIGKILL);
}
