/* Splits `outside`. The kernel counts files and shared memory; the stacks are looked at; and the
 * rest is anonymous. So the cost does not depend on the size of the heap. */
#include "profile/inspect/outside/outside.h"

#include "alloc/base/os.h"

#include <string.h>

/* A stack is followed down from its top, a step at a time, until a step finds no resident page. A
 * large local array that is barely used leaves a gap, so steps are as long as can be afforded: with
 * up to 512 threads, one step covers a whole stack of 8 MiB. */
#define ALL_STACKS_STEP (4096 * MIB)
#define LEAST_STACK_STEP (512 * KIB)

enum { STATUS_SIZE = 16 * KIB };

void pfa_outside_add_thread(struct outside *outside, uint64_t handle)
{
    pfa_ranges_add(outside->arena, &outside->stack_tops,
                   (struct address_range){ handle, align_up(handle + 1, pfa_os_page_size()) });
}

static const struct address_range *range_at(const struct list *ranges, size_t index)
{
    return index < ranges->count ? ranges->items[index] : NULL;
}

/* A stack that the program mapped itself, or took from the heap, is counted there. */
static uint64_t resident_in_stack(struct outside *outside, struct address_range top, uint64_t floor)
{
    const struct list *regions = &outside->regions.list, *pieces = &outside->pieces;
    const struct address_range *region = range_at(regions, pfa_ranges_search(regions, top.start));
    size_t next = pfa_ranges_search(pieces, top.start);
    const struct address_range *above = range_at(pieces, next), *below = range_at(pieces, next - 1);
    if (!region || region->start > top.start || (above && above->start <= top.start))
        return 0;
    floor = GREATER(GREATER(floor, region->start), below ? below->end : 0);
    uint64_t step =
        GREATER(align_down(ALL_STACKS_STEP / outside->stack_tops.count, LEAST_STACK_STEP),
                LEAST_STACK_STEP);
    uint64_t resident = 0;
    for (uint64_t end = top.end, found = 1, size; found != 0 && end > floor; end -= size) {
        size = LESSER(end - floor, step);
        found = outside->target->resident(outside->target, end - size, size);
        resident += found;
    }
    return resident;
}

static uint64_t resident_in_stacks(struct outside *outside)
{
    uint64_t resident = 0, floor = 0;
    pfa_ranges_sort(outside->arena, &outside->stack_tops);
    for (size_t i = 0; i < outside->stack_tops.count; i++) {
        const struct address_range *top = outside->stack_tops.items[i];
        resident += resident_in_stack(outside, *top, floor);
        floor = top->end;
    }
    for (size_t i = 0; i < outside->regions.list.count; i++) {
        const struct region *region = outside->regions.list.items[i];
        if (strcmp(region->mapping->path, "[stack]") == 0)
            resident += outside->target->resident(outside->target, region->range.start,
                                                  region->range.end - region->range.start);
    }
    return resident;
}

/* The figures are read at different moments, so each gets at most what is left. */
static uint64_t take_share(uint64_t *rest, uint64_t bytes)
{
    bytes = LESSER(bytes, *rest);
    *rest -= bytes;
    return bytes;
}

void pfa_outside_split(struct outside *outside, struct profalloc_memory *memory)
{
    char *status = memory->outside ? ARENA_NEW(outside->arena, char, STATUS_SIZE) : NULL;
    if (!status || outside->arena->has_failed)
        return;
    pfa_target_read_proc(outside->target, "status", status, STATUS_SIZE);
    const char *files = strstr(status, "\nRssFile:"), *shared = strstr(status, "\nRssShmem:");
    if (!files || !shared)
        return;
    uint64_t rest = memory->outside;
    memory->stacks = take_share(&rest, resident_in_stacks(outside));
    memory->shared = take_share(&rest, pfa_bytes_in_proc_line(shared));
    memory->files = take_share(&rest, pfa_bytes_in_proc_line(files));
    memory->anonymous = rest;
}
