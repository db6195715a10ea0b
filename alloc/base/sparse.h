/* Clears and copies memory without making a page resident only to write zeros over zeros. A program
 * that touches little of its large blocks then stays small through calloc and realloc too. */
#pragma once

#include "alloc/base/base.h"

#include <string.h>

void pfa_clear_sparsely(char *start, size_t size);
void pfa_copy_sparsely(char *to, const char *from, size_t size);

/* Up to here, a block that is used at all has all of its pages touched, or all but one. */
#define LARGEST_DENSE_BLOCK SMALLEST_PAGE

FAST_PATH void *clear_block(void *start, size_t size)
{
    if (LIKELY(size <= LARGEST_DENSE_BLOCK))
        return memset(start, 0, size);
    pfa_clear_sparsely(start, size);
    return start;
}

FAST_PATH void copy_block(void *to, const void *from, size_t size)
{
    if (LIKELY(size <= LARGEST_DENSE_BLOCK))
        memcpy(to, from, size);
    else
        pfa_copy_sparsely(to, from, size);
}
