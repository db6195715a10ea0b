/* Allocates, frees, starts threads and takes signals as fast as it can, and leaks nothing. */
#include "subject.h"

#include <pthread.h>
#include <signal.h>

static void *release(void *list)
{
    for (struct node *node = list, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    return NULL;
}

static void *churn(void *role)
{
    for (size_t round = 0;; round++) {
        pthread_t thread;
        if (role)
            release(realloc(
                new_list(role == (void *)1 ? 2000 : 2, 16 << round % (role == (void *)1 ? 4 : 18)),
                64));
        else if (pthread_create(&thread, NULL, release, new_list(3, 48)) == 0)
            pthread_join(thread, NULL);
    }
    return NULL;
}

int main(void)
{
    static const uintptr_t roles[] = { 0, 1, 1, 2 };
    pthread_t thread;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        pthread_create(&thread, NULL, churn, (void *)roles[i]);
    await_scan();
}
