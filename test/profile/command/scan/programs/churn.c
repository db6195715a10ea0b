/* Allocates, frees and starts threads as fast as it can, and leaks nothing. */
#include "subject.h"

#include <pthread.h>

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

int main(void)
{
    void *(*const routines[])(void *) = { churn_small_chunks, churn_small_chunks, churn_every_size,
                                          churn_threads };
    pthread_t thread;
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        pthread_create(&thread, NULL, routines[i], NULL);
    await_scan();
}
