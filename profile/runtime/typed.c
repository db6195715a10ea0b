/* Allocation under the name of a type. */
#include "alloc/entry/allocator.h"
#include "profalloc.h"
#include "profile/record/tags.h"
#include "profile/runtime/interposition.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

void *profalloc_calloc_typed(size_t count, size_t size, size_t alignment, const char *type)
{
    if (!is_power_of_two(alignment)) {
        errno = EINVAL;
        return NULL;
    }
    size_t total = saturating_product(count, size);
    /* The caller will give it to that module's free. */
    if (pfa_other_malloc) {
        void *block = memalign(alignment, total);
        return block ? memset(block, 0, total) : NULL;
    }
    const char *outer = pfa_thread_tag;
    pfa_thread_tag = type ? type : outer;
    void *chunk = pfa_allocate_zeroed(total, alignment, __builtin_return_address(0));
    pfa_thread_tag = outer;
    return chunk;
}
