/* Fails unless the kernel and the profile both have the name that an ended thread was given. */
#include <profalloc.h>
#include <pthread.h>
#include <string.h>

static pthread_barrier_t barrier;

static void *compare_own_name(void *expected)
{
    char name[16] = "";
    pthread_barrier_wait(&barrier);
    pthread_getname_np(pthread_self(), name, sizeof name);
    return strcmp(name, expected) == 0 ? expected : NULL;
}

int main(void)
{
    pthread_t thread;
    void *result;
    pthread_barrier_init(&barrier, NULL, 2);
    if (pthread_setname_np(pthread_self(), "parent") != 0 ||
        pthread_create(&thread, NULL, compare_own_name, "child") != 0 ||
        pthread_setname_np(thread, "child") != 0)
        return 1;
    pthread_barrier_wait(&barrier);
    pthread_join(thread, &result);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    return !result || strcmp(snapshot->threads[0]->name, "parent") != 0 ||
           strcmp(snapshot->threads[1]->name, "child") != 0;
}
