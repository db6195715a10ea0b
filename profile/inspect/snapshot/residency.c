/* Asks the kernel which pages are resident, and shares them out. */
#include "profile/inspect/snapshot/residency.h"

#include "alloc/base/metadata.h"

/* A slab is mostly empty if at most one chunk in this many is live. */
enum { SURVIVOR_RATIO = 4 };

/* Of the slab's bytes [from, to). Most slabs are wholly resident, and need no system call. */
static size_t resident_within(const struct slab_view *view, size_t slab_resident, size_t from,
                              size_t to)
{
    if (slab_resident == 0 || from >= to)
        return 0;
    return slab_resident == view->bytes ? to - from
                                        : pfa_os_resident_bytes(view->start + from, to - from);
}

struct slab_residency pfa_residency_add_slab(struct residency *residency,
                                             const struct slab_view *view)
{
    if (view->live_count == 0)
        return (struct slab_residency){ 0 };
    size_t resident = pfa_os_resident_bytes(view->start, view->bytes);
    size_t live = view->capacity == 1 ? resident : 0;
    for (size_t from = 0, to;
         view->capacity > 1 && (from = next_chunk(view, view->live, from)) < view->capacity;
         from = to) {
        to = bitmap_find(view->live, from, view->capacity, false);
        live += resident_within(view, resident, from * view->chunk_size, to * view->chunk_size);
    }
    size_t unused = GREATER(resident, live) - live;
    residency->in_live_chunks += live;
    residency->in_free_chunks += unused;
    residency->in_huge_chunks += view->is_huge ? live : 0;
    residency->untouched += view->live_count * view->chunk_size - live;
    bool is_pinned =
        view->live_count * SURVIVOR_RATIO <= view->capacity && unused >= view->bytes / 2;
    return (struct slab_residency){ resident,
                                    is_pinned ? (double)unused / (double)view->live_count : 0 };
}

void pfa_residency_add_sample(struct residency *residency, const struct slab_view *view,
                              struct slab_residency slab, size_t index, const struct sample *sample)
{
    size_t start = index * view->chunk_size;
    residency->in_rounding +=
        sample->weight * (double)resident_within(view, slab.resident,
                                                 start + sample->requested_size,
                                                 start + view->chunk_size);
}

struct profalloc_memory pfa_residency_finish(const struct residency *residency)
{
    struct segment_totals segments = pfa_segment_totals(true);
    uint64_t in_slabs = residency->in_live_chunks + residency->in_free_chunks;
    struct profalloc_memory memory = {
        .rounding = (uint64_t)LESSER(residency->in_rounding, (double)residency->in_live_chunks),
        .slab_free = residency->in_free_chunks,
        .cached = GREATER(segments.resident + residency->in_huge_chunks, in_slabs) - in_slabs,
        .metadata = pfa_metadata_resident_bytes() + segments.resident_headers,
        .untouched = residency->untouched,
    };
    memory.live = residency->in_live_chunks - memory.rounding;
    /* The kernel's total is approximate, and was read a moment earlier. */
    uint64_t inside = in_slabs + memory.cached + memory.metadata;
    memory.resident = GREATER(residency->resident, inside);
    memory.outside = memory.resident - inside;
    return memory;
}
