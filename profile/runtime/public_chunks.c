/* The public chunk walker, and the description of one address. */
#include "alloc/heap/chunk_walker.h"
#include "profile/record/hook.h"
#include "profile/record/unwind/modules.h"
#include "profile/record/unwind/stack_depot.h"

#include <string.h>

static struct profalloc_chunk chunk_at(const struct slab_view *view, size_t index, uint64_t now)
{
    struct profalloc_chunk chunk = { .address = view->start + index * view->chunk_size,
                                     .usable_size = view->chunk_size,
                                     .is_live = bitmap_get(view->live, index) };
    if (bitmap_get(view->sampled, index)) {
        struct sample sample = pfa_view_header(view, index);
        chunk.is_live = sample.birth != 0;
        if (chunk.is_live)
            pfa_chunk_add_header(&chunk, &sample, now);
    }
    return chunk;
}

int profalloc_describe(const void *address, struct profalloc_chunk *chunk, size_t chunk_size)
{
    struct slab_view view;
    size_t index;
    memset(chunk, 0, chunk_size);
    if (!pfa_view_address(address, &view, &index))
        return 0;
    struct profalloc_chunk found = chunk_at(&view, index, pfa_os_time());
    found.offset = (size_t)((const char *)address - (const char *)found.address);
    memcpy(chunk, &found, LESSER(chunk_size, sizeof found));
    return 1;
}

struct visitor {
    int (*visit)(const struct profalloc_chunk *chunk, void *context);
    void *context;
    uint64_t began_at;
};

static int visit_live_chunks(const struct slab_view *view, void *context)
{
    const struct visitor *visitor = context;
    int outcome = 0;
    for (size_t i = 0; outcome == 0 && (i = next_chunk(view, view->live, i)) < view->capacity;
         i++) {
        struct profalloc_chunk chunk = chunk_at(view, i, visitor->began_at);
        if (chunk.is_live)
            outcome = visitor->visit(&chunk, visitor->context);
    }
    return outcome;
}

int profalloc_walk(int (*visit)(const struct profalloc_chunk *chunk, void *context), void *context)
{
    struct visitor visitor = { visit, context, pfa_os_time() };
    return pfa_walk_slabs(WALK_ALL_CHUNKS, visit_live_chunks, &visitor);
}

size_t profalloc_get_stack(uint32_t stack_id, void **addresses, size_t capacity)
{
    uint64_t frames[LARGEST_STACK_DEPTH];
    size_t depth = pfa_stack_copy(stack_id, frames, COUNT_OF(frames)).depth;
    for (size_t i = 0; i < LESSER(depth, capacity); i++) {
        const struct module *module = pfa_module_by_id(frame_module_id(frames[i]));
        /* A frame is kept as the last byte of its call. */
        addresses[i] = (void *)((module ? module->bias : 0) + frame_offset(frames[i]) + 1);
    }
    return depth;
}
