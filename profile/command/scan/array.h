/* Arrays with an entry for each chunk or pointer. They cost memory only where they are written,
 * and give it back at once. The command gives up if there is none. */
#pragma once

#include "alloc/base/base.h"

/* Zeroed. */
void *new_array(size_t count, size_t size);
#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))

/* Makes room for `count` entries in an array, which may be NULL, and returns where it is now. */
void *grow_array(void *array, size_t count, size_t size);
/* A new zeroed entry at the end. */
#define APPEND(array, count) \
    ((array) = grow_array(array, (size_t)(count) + 1, sizeof *(array)), &(array)[(count)++])

void free_array(void *array);
