/* The memory and the threads that a scan works with. */
#pragma once

#include "alloc/base/bitmap.h"

#include <pthread.h>
#include <stdbool.h>

/* ---- array.c ----
 * Arrays with an entry for each chunk or pointer. They cost memory only where they are written, and
 * give it back at once. The command gives up if there is none. */

/* Zeroed. */
void *new_array(size_t count, size_t size);
#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))

#define NEW_BITMAP(count) NEW_ARRAY(uint64_t, (count) / WORD_BITS + 1)

static inline void set_bit(uint64_t *words, size_t bit)
{
    words[bit / WORD_BITS] |= (uint64_t)1 << bit % WORD_BITS;
}

/* Makes room for `count` entries in an array, which may be NULL, and returns where it is now. */
void *grow_array(void *array, size_t count, size_t size);
/* A new zeroed entry at the end. */
#define APPEND(array, count) \
    ((array) = grow_array(array, (size_t)(count) + 1, sizeof *(array)), &(array)[(count)++])

void free_array(void *array);

/* Work for another thread. A container may have none to spare, and then the one that waits does
 * it. */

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
