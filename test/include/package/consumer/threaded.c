/* A user's C program: a second thread holds memory, and the first prints the profile. */
#include <profalloc.h>
#include <pthread.h>
#include <stdlib.h>

static void *volatile held;

static void *hold_memory(void *unused)
{
    held = malloc(123456);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, hold_memory, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    profalloc_print_profile(100);
    profalloc_print_threads(0);
    return 0;
}
