/* Takes dense memory from the metadata. */
#include "profile/record/unwind/store.h"

#include "alloc/base/metadata.h"
#include "alloc/base/os.h"

void *pfa_allocate_dense(size_t size)
{
    if (size < HUGE_PAGE_SIZE)
        return pfa_metadata_allocate(size, CACHE_LINE);
    void *memory = pfa_metadata_allocate(size, HUGE_PAGE_SIZE);
    if (memory)
        pfa_os_use_huge_pages(memory, size, true);
    return memory;
}

void *pfa_store_allocate(struct store *store, size_t size)
{
    size = align_up(size, sizeof(void *));
    if (size > store->limit - store->cursor) {
        /* So a huge page at most doubles what the store takes. */
        size_t more = store->used_bytes < HUGE_PAGE_SIZE ? size : HUGE_PAGE_SIZE;
        void *memory =
            more == size ? pfa_metadata_allocate(size, sizeof(void *)) : pfa_allocate_dense(more);
        if (!memory)
            return NULL;
        store->cursor = (uintptr_t)memory;
        store->limit = store->cursor + more;
    }
    store->used_bytes += size;
    store->cursor += size;
    return (void *)(store->cursor - size);
}
