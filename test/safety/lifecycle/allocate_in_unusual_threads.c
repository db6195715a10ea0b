/* malloc works on the smallest stack, in threads that bypass pthread_create, inside
 * pthread_getattr_np, and while a thread is being unwound. */
#include "test/safety/support.h"

#include <limits.h>
#include <time.h>

static sem_t done;

static void churn_in_little_room(void)
{
    volatile char used[3 * KIB];
    used[0] = 0;
    churn();
    free(realloc(must_malloc(5 * MIB), 64 * MIB));
    CHECK(used[0] == 0);
}

static void run_on_smallest_stack(void (*body)(void))
{
    join_thread(start_thread_on(NULL, (size_t)PTHREAD_STACK_MIN, call_in_thread, (void *)body));
}

SCENARIO(on_the_smallest_stack)
{
    run_on_smallest_stack(churn_in_little_room);
}

SCENARIO(reporting_on_the_smallest_stack)
{
    run_on_smallest_stack(report);
}

SCENARIO(on_a_stack_that_came_from_malloc)
{
    for (size_t size = 256 * KIB; size <= 16 * MIB; size *= 4) {
        void *stack = valloc(size);
        join_thread(start_thread_on(stack, size, call_in_thread, (void *)churn));
        free(stack);
    }
}

SCENARIO(in_a_c11_thread)
{
    run_in_c11_thread(churn);
    run_in_c11_thread(report);
}

static void on_timer(union sigval unused)
{
    (void)unused;
    churn();
    sem_post(&done);
}

SCENARIO(in_a_timer_thread)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer };
    timer_t timer;
    sem_init(&done, 0, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    for (int i = 0; i < 10; i++) {
        CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1000 }, NULL) == 0);
        sem_wait(&done);
    }
    report();
}

/* pthread_getattr_np allocates while it holds the thread's own lock. */
static void query_stack(int times)
{
    for (int i = 0; i < times; i++) {
        pthread_attr_t attributes;
        CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
        pthread_attr_destroy(&attributes);
    }
}

static void query_stack_often(void)
{
    query_stack(10000);
}

SCENARIO(inside_pthread_getattr_np)
{
    /* With pages above 4 KiB, qemu-user fails the query for the main thread. */
    if (!is_emulated())
        query_stack(10);
    run_in_thread(query_stack_often);
    run_in_c11_thread(query_stack_often);
}

static void churn_on_the_way_out(void *unused)
{
    (void)unused;
    churn();
    sem_post(&done);
}

static void *wait_for_cancellation(void *unused)
{
    pthread_cleanup_push(churn_on_the_way_out, NULL);
    pause();
    pthread_cleanup_pop(0);
    return unused;
}

SCENARIO(in_the_cleanup_of_a_cancelled_thread)
{
    sem_init(&done, 0, 0);
    pthread_t thread = start_thread(wait_for_cancellation, NULL);
    pthread_cancel(thread);
    CHECK(join_thread(thread) == PTHREAD_CANCELED && sem_trywait(&done) == 0);
    report();
}
