/* glibc's functions for inspecting and tuning malloc, in this allocator's terms. */
#include "alloc/heap/chunk_walker.h"
#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/upkeep.h"
#include "alloc/pages/purge.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>

static struct mallinfo2 read_totals(void)
{
    struct heap_totals totals = pfa_heap_totals();
    return (struct mallinfo2){ .arena = totals.mapped,
                               .hblks = totals.huge_chunks,
                               .hblkhd = totals.huge_bytes,
                               .uordblks = totals.in_use,
                               .fordblks = totals.mapped - totals.in_use,
                               .keepcost = totals.releasable };
}

EXPORTED struct mallinfo2 mallinfo2(void)
{
    return read_totals();
}

static int saturate(size_t value)
{
    return (int)LESSER(value, INT_MAX);
}

EXPORTED struct mallinfo mallinfo(void)
{
    struct mallinfo2 wide = read_totals();
    return (struct mallinfo){ .arena = saturate(wide.arena),
                              .hblks = saturate(wide.hblks),
                              .hblkhd = saturate(wide.hblkhd),
                              .uordblks = saturate(wide.uordblks),
                              .fordblks = saturate(wide.fordblks),
                              .keepcost = saturate(wide.keepcost) };
}

/* These two print with stdio, as glibc's do. They hold no lock while it allocates. */

EXPORTED void malloc_stats(void)
{
    struct mallinfo2 totals = read_totals();
    (void)fprintf(stderr,
                  "Arena 0:\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
                  "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
                  "mmap regions     = %10zu\nmmap bytes       = %10zu\n",
                  totals.arena, totals.uordblks, totals.arena + totals.hblkhd,
                  totals.uordblks + totals.hblkhd, totals.hblks, totals.hblkhd);
}

static int count_free_chunks(const struct slab_view *view, void *counts)
{
    if (view->size_class < SMALL_CLASSES)
        ((size_t *)counts)[view->size_class] += view->capacity - view->live_count;
    return 0;
}

EXPORTED int malloc_info(int options, FILE *stream)
{
    if (options != 0) {
        errno = EINVAL;
        return -1;
    }
    struct mallinfo2 totals = read_totals();
    size_t free_chunks[SMALL_CLASSES] = { 0 };
    pfa_walk_slabs(WALK_ALL_CHUNKS, count_free_chunks, free_chunks);
    bool has_failed = fputs("<malloc version=\"1\">\n<heap nr=\"0\">\n<sizes>\n", stream) < 0;
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        size_t size = pfa_size_classes[size_class].chunk_size;
        size_t count = free_chunks[size_class];
        totals.ordblks += count;
        if (count != 0)
            has_failed |=
                fprintf(stream, "  <size from=\"%zu\" to=\"%zu\" total=\"%zu\" count=\"%zu\"/>\n",
                        size, size, count * size, count) < 0;
    }
    has_failed |= fprintf(stream,
                          "</sizes>\n</heap>\n<total type=\"fast\" count=\"0\" size=\"0\"/>\n"
                          "<total type=\"rest\" count=\"%zu\" size=\"%zu\"/>\n"
                          "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n"
                          "<system type=\"current\" size=\"%zu\"/>\n"
                          "<aspace type=\"total\" size=\"%zu\"/>\n</malloc>\n",
                          totals.ordblks, totals.fordblks, totals.hblks, totals.hblkhd,
                          totals.arena, totals.arena) < 0;
    return has_failed ? -1 : 0;
}

EXPORTED int malloc_trim(size_t pad)
{
    (void)pad; /* It is room at the top of the brk heap, and there is none. */
    return pfa_return_memory();
}

/* The other parameters tune glibc's own mechanisms. Like glibc with one that it does not know, this
 * accepts them, since programs treat a refusal as an error. */
EXPORTED int mallopt(int parameter, int value)
{
    if (parameter == M_TRIM_THRESHOLD)
        pfa_kept_bytes = value < 0 ? SIZE_MAX : (size_t)value;
    else if (parameter == M_MMAP_MAX)
        pfa_maps_huge_chunks = value > 0;
    else if (parameter == M_MMAP_THRESHOLD)
        pfa_watches_all_chunks = true;
    return 1;
}
