/* Work for another thread. A container may have none to spare, and then the one that waits does it.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct helper {
    void *(*work)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
};

static inline struct helper start_helper(void *(*work)(void *context), void *context)
{
    struct helper helper = { .work = work, .context = context };
    helper.has_thread = pthread_create(&helper.thread, NULL, work, context) == 0;
    return helper;
}

static inline void await_helper(const struct helper *helper)
{
    if (helper->has_thread)
        pthread_join(helper->thread, NULL);
    else
        helper->work(helper->context);
}
