/* Allocates, frees, forks and starts threads as fast as it can, and leaks nothing. */
#include "subject.h"

#include <pthread.h>
#include <sys/wait.h>

static void *release(void *list)
{
    for (struct node *node = list, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    return NULL;
}

static _Noreturn void *churn_small_chunks(void *unused)
{
    for (unsigned round = 0;; round++)
        release(new_list(2000, (size_t)16 << round % 4));
}

static _Noreturn void *churn_every_size(void *unused)
{
    for (unsigned round = 0;; round++)
        release(realloc(new_list(2, (size_t)16 << round % 18), (size_t)16 << round % 17));
}

/* Until a thread runs, only the library has its argument. */
static _Noreturn void *churn_threads(void *unused)
{
    for (pthread_t thread;;) {
        if (pthread_create(&thread, NULL, release, new_list(3, 48)) == 0)
            pthread_join(thread, NULL);
    }
}

static _Noreturn void *churn_processes(void *unused)
{
    for (;; usleep(1000)) {
        struct node *list = new_list(3, 48);
        if (fork() == 0)
            _exit(release(list) != NULL);
        wait(NULL);
        release(list);
    }
}

/* Sizes between the powers of two, which take other ways through the allocator. */
static _Noreturn void *churn_odd_sizes(void *unused)
{
    static void *volatile kept[16];
    for (uint64_t state = 1;; state = state * 6364136223846793005U + 1) {
        void *volatile *slot = &kept[(state >> 20) % 16], *old = *slot;
        size_t size = 1 + (state >> 33) % ((size_t)64 << (state >> 24) % 21);
        *slot = NULL;
        if (state >> 63) {
            free(old);
            old = NULL;
        }
        *slot = realloc(old, size);
    }
}

int main(void)
{
    void *(*const routines[])(void *) = { churn_small_chunks, churn_small_chunks, churn_every_size,
                                          churn_odd_sizes,    churn_threads,      churn_processes };
    pthread_t thread;
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        pthread_create(&thread, NULL, routines[i], NULL);
    await_scan();
}
