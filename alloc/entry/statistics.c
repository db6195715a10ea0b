/* glibc's functions for inspecting and tuning malloc, in this allocator's terms. */
#include "alloc/heap/chunk_walker.h"
#include "alloc/heap/upkeep.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>

struct census {
    struct mallinfo2 totals;
    size_t free_chunks[SMALL_CLASSES];
};

static int count_slab(const struct slab_view *view, void *context)
{
    struct census *census = context;
    if (view->is_huge) {
        census->totals.hblks++;
        census->totals.hblkhd += view->bytes;
        return 0;
    }
    census->totals.uordblks += view->live_count * view->chunk_size;
    census->totals.ordblks += view->capacity - view->live_count;
    if (view->live_count == 0)
        census->totals.keepcost += view->bytes;
    if (view->size_class < SMALL_CLASSES)
        census->free_chunks[view->size_class] += view->capacity - view->live_count;
    return 0;
}

static struct census take_census(void)
{
    struct census census = { 0 };
    pfa_walk_slabs(WALK_ALL_CHUNKS, count_slab, &census);
    struct segment_totals segments = pfa_segment_totals(false);
    census.totals.arena = GREATER(segments.mapped, census.totals.uordblks);
    census.totals.fordblks = census.totals.arena - census.totals.uordblks;
    census.totals.keepcost += segments.dirty;
    return census;
}

EXPORTED struct mallinfo2 mallinfo2(void)
{
    return take_census().totals;
}

static int saturate(size_t value)
{
    return (int)LESSER(value, INT_MAX);
}

EXPORTED struct mallinfo mallinfo(void)
{
    struct mallinfo2 wide = take_census().totals;
    return (struct mallinfo){ .arena = saturate(wide.arena),
                              .ordblks = saturate(wide.ordblks),
                              .hblks = saturate(wide.hblks),
                              .hblkhd = saturate(wide.hblkhd),
                              .uordblks = saturate(wide.uordblks),
                              .fordblks = saturate(wide.fordblks),
                              .keepcost = saturate(wide.keepcost) };
}

/* These two print with stdio, as glibc's do. They hold no lock while it allocates. */

EXPORTED void malloc_stats(void)
{
    struct mallinfo2 totals = take_census().totals;
    (void)fprintf(stderr,
                  "Arena 0:\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
                  "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n"
                  "mmap regions     = %10zu\nmmap bytes       = %10zu\n",
                  totals.arena, totals.uordblks, totals.arena + totals.hblkhd,
                  totals.uordblks + totals.hblkhd, totals.hblks, totals.hblkhd);
}

EXPORTED int malloc_info(int options, FILE *stream)
{
    if (options != 0) {
        errno = EINVAL;
        return -1;
    }
    struct census census = take_census();
    bool has_failed = fputs("<malloc version=\"1\">\n<heap nr=\"0\">\n<sizes>\n", stream) < 0;
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        size_t size = pfa_size_classes[size_class].chunk_size;
        size_t count = census.free_chunks[size_class];
        if (count != 0)
            has_failed |=
                fprintf(stream, "  <size from=\"%zu\" to=\"%zu\" total=\"%zu\" count=\"%zu\"/>\n",
                        size, size, count * size, count) < 0;
    }
    const struct mallinfo2 *totals = &census.totals;
    has_failed |= fprintf(stream,
                          "</sizes>\n</heap>\n<total type=\"fast\" count=\"0\" size=\"0\"/>\n"
                          "<total type=\"rest\" count=\"%zu\" size=\"%zu\"/>\n"
                          "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n"
                          "<system type=\"current\" size=\"%zu\"/>\n"
                          "<aspace type=\"total\" size=\"%zu\"/>\n</malloc>\n",
                          totals->ordblks, totals->fordblks, totals->hblks, totals->hblkhd,
                          totals->arena, totals->arena) < 0;
    return has_failed ? -1 : 0;
}

EXPORTED int malloc_trim(size_t pad)
{
    (void)pad; /* It is room at the top of the brk heap, and there is none. */
    return pfa_return_memory();
}

/* The parameters tune glibc's own mechanisms. Like glibc with one it does not know, this accepts
 * them, since programs treat a refusal as an error. */
EXPORTED int mallopt(int parameter, int value)
{
    (void)parameter, (void)value;
    return 1;
}
