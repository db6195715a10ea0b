/* Finds the free chunks in a thread's tlabs, which their slabs count as out. Readers of the heap,
 * in this process or in another, know of tlabs only through this file. */
#pragma once

#include "alloc/heap/heap.h"

struct held_search {
    /* Where a stack of recent chunks can be read, or NULL. */
    const struct recent_stack *(*find_stack)(uintptr_t address, void *context);
    void (*visit)(uintptr_t chunk, void *context);
    void *context;
};

/* Whatever its thread does meanwhile, each slot below the top holds a chunk that was free at some
 * time since the top was read. Every acquire here pairs with a release by that thread. */
static inline void visit_recent(const struct held_search *search, const struct tlab *tlab)
{
    uintptr_t top = (uintptr_t)LOAD_ACQUIRE(tlab->top);
    uintptr_t address = align_down(top - 1, sizeof(struct recent_stack));
    const struct recent_stack *stack = top ? search->find_stack(address, search->context) : NULL;
    for (size_t slot = (top - address) / sizeof(void *); stack && slot > 1; slot--) {
        const void *chunk = LOAD(stack->slots[slot - 1]);
        if (!chunk)
            return;
        search->visit((uintptr_t)chunk, search->context);
    }
}

/* A region that is being replaced belongs to a busy thread, for which nothing exact is promised. */
static inline void visit_region(const struct held_search *search, const struct tlab *earlier,
                                const struct tlab *tlab, size_t size)
{
    uint32_t sequence = LOAD_ACQUIRE(earlier->sequence);
    uintptr_t next = (uintptr_t)LOAD_ACQUIRE(tlab->next);
    uintptr_t length = (uintptr_t)LOAD_ACQUIRE(tlab->end) - next;
    if (sequence % 2 == 1 || LOAD_ACQUIRE(tlab->sequence) != sequence ||
        length > CHUNKS_PER_WORD * size)
        return;
    for (size_t offset = 0; offset < length; offset += size)
        search->visit(next + offset, search->context);
}

/* Takes two copies of a heap in the order that they were made, or the heap itself twice. A large
 * chunk in a tlab has its free bit set, so it needs no visit. */
static inline void visit_held(const struct held_search *search, const struct heap *earlier,
                              const struct heap *heap)
{
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        visit_recent(search, &heap->tlabs[size_class]);
        visit_region(search, &earlier->tlabs[size_class], &heap->tlabs[size_class],
                     chunk_size_of(size_class));
    }
}
