/* Hands out permanent memory from a list of mappings. */
#include "alloc/base/metadata.h"

#include "alloc/base/os.h"
#include "alloc/base/pool.h"

/* Room for the first page of the pools that every process uses. */
#define SMALLEST_BLOCK (12 * POOL_PAGE_SIZE)
#define LARGEST_BLOCK (32 * MIB)

struct lock pfa_metadata_lock;
RANK_LOCK(pfa_metadata_lock, RANK_METADATA);
/* Written under the lock. */
struct metadata_block *_Atomic pfa_metadata_blocks;
_Atomic size_t pfa_metadata_used;
static size_t mapped_bytes;
/* A block never quite fills: its end may be a chunk's start, which a scan would take as held. */
static uintptr_t cursor, limit;

THREAD_LOCAL bool pfa_metadata_is_frozen;

static bool add_block(size_t needed)
{
    if (pfa_metadata_is_frozen)
        return false;
    needed++; /* for the last byte, which stays unused */
    /* Blocks grow with the total, which keeps the mappings few. */
    size_t size = GREATER(needed, LESSER(GREATER(mapped_bytes / 2, SMALLEST_BLOCK), LARGEST_BLOCK));
    struct metadata_block *block = pfa_os_map(size, 0);
    if (!block) {
        size = needed;
        block = pfa_os_map(size, 0);
    }
    if (!block)
        return false;
    /* Tables here are sparse, and a huge page would make all of one resident. */
    pfa_os_use_huge_pages(block, size, false);
    *block = (struct metadata_block){ .next = pfa_metadata_blocks, .size = size };
    pfa_metadata_blocks = block;
    mapped_bytes += size;
    cursor = (uintptr_t)(block + 1);
    limit = (uintptr_t)block + size - 1;
    return true;
}

void *pfa_metadata_allocate(size_t size, size_t alignment)
{
    void *memory = NULL;
    lock_acquire(&pfa_metadata_lock);
    if (align_up(cursor, alignment) + size <= limit ||
        add_block(sizeof(struct metadata_block) + alignment + size)) {
        memory = (void *)align_up(cursor, alignment);
        cursor = (uintptr_t)memory + size;
        pfa_metadata_used += size;
    }
    lock_release(&pfa_metadata_lock);
    return memory;
}

void pfa_metadata_keep_room(size_t size)
{
    lock_acquire(&pfa_metadata_lock);
    if (cursor + size > limit)
        add_block(sizeof(struct metadata_block) + size);
    lock_release(&pfa_metadata_lock);
}

size_t pfa_metadata_resident_bytes(void)
{
    size_t resident = 0;
    for (const struct metadata_block *block = pfa_metadata_blocks; block; block = block->next)
        resident += pfa_os_resident_bytes(block, block->size);
    return resident;
}
