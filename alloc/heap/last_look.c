/* A double free in a program's last moments meets no malloc that would name it. So the thread that
 * exits looks through its recent chunks. It takes no lock, since it may be in a signal handler. */
#include "alloc/heap/heap.h"

static void refuse_if_in_two_places(const struct tlab *tlab, const stack_slot *slot)
{
    const void *chunk = LOAD(*slot);
    const struct slab *slab = slab_of(chunk);
    size_t index = slab ? position_in(slab, chunk).index : 0;
    bool is_twice = !slab || available_in(slab, index / CHUNKS_PER_WORD) & chunk_bit(index);
    is_twice |= LOAD(tlab->sequence) % 2 == 0 && tlab_region_has(tlab, chunk);
    /* To compare every pair could take milliseconds. */
    for (size_t below = 1; below <= CHUNKS_PER_WORD * 2 && LOAD(*(slot - below)); below++)
        is_twice |= LOAD(*(slot - below)) == chunk;
    if (is_twice)
        pfa_profiler_report_misuse("free", chunk, MISUSE_ALREADY_FREE);
}

__attribute__((destructor)) static void look_for_double_frees(void)
{
    for (size_t i = 0; pfa_heap && i < CLASSES; i++) {
        const struct tlab *tlab = &pfa_heap->tlabs[i];
        for (const stack_slot *slot = LOAD(tlab->top) - 1; LOAD(*slot); slot--)
            refuse_if_in_two_places(tlab, slot);
    }
}
