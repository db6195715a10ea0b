/* Sums the records of mappings by stack, as far as the kernel's list bears them out. */
#include "profile/inspect/outside/outside.h"

#include "alloc/base/os.h"

struct piece_copy {
    struct address_range range;
    uint32_t stack_id, generation;
};

void pfa_outside_add_record(struct outside *outside, const struct mapping_record *earlier,
                            const struct mapping_record *later)
{
    struct piece_copy copy = { { LOAD(later->start), LOAD(later->end) },
                               LOAD(later->stack_id),
                               LOAD(later->generation) };
    /* A copy may take the fields in any order, so all of them must agree. */
    if (copy.generation == 0 || copy.generation != LOAD(earlier->generation) ||
        copy.range.start != LOAD(earlier->start) || copy.range.end != LOAD(earlier->end) ||
        copy.stack_id != LOAD(earlier->stack_id) || copy.range.start >= copy.range.end)
        return;
    struct piece_copy *piece = ARENA_NEW(outside->arena, struct piece_copy, 1);
    if (piece && pfa_list_append(outside->arena, &outside->pieces, piece))
        *piece = copy;
}

void pfa_outside_add_own_range(struct outside *outside, struct address_range range)
{
    /* The rest of its last page is not the program's either. */
    range.end = align_up(range.end, pfa_os_page_size());
    pfa_ranges_add(outside->arena, &outside->own_ranges, range);
}

/* Leaves the pieces sorted and apart. Returns their bytes. */
static uint64_t trim_overlaps(struct outside *outside)
{
    struct list *list = &outside->pieces;
    struct piece_copy **pieces = (struct piece_copy **)list->items;
    pfa_ranges_sort(outside->arena, list);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct piece_copy *piece = pieces[i], *last = pieces[kept ? kept - 1 : 0];
        if (kept != 0 && last->range.end > piece->range.start) {
            bool is_later = (int32_t)(piece->generation - last->generation) > 0;
            piece->range.start =
                is_later ? GREATER(piece->range.start, last->range.start) : last->range.end;
            if (piece->range.start >= piece->range.end)
                continue;
            last->range.end = piece->range.start;
            kept -= last->range.start == last->range.end;
        }
        pieces[kept++] = piece;
    }
    list->count = kept;
    uint64_t bytes = 0;
    for (size_t i = 0; i < kept; i++)
        bytes += pieces[i]->range.end - pieces[i]->range.start;
    return bytes;
}

static struct mapping_sum *sum_for(struct outside *outside, struct map *by_stack, uint32_t id)
{
    struct mapping_sum *sum = pfa_map_get(by_stack, id);
    if (!sum && (sum = ARENA_NEW(outside->arena, struct mapping_sum, 1))) {
        sum->stack_id = id;
        pfa_map_put(outside->arena, by_stack, id, sum);
        pfa_list_append(outside->arena, &outside->sites, sum);
    }
    return sum;
}

/* Neighbours of one site in one region, whose residency is asked about at once. */
struct run {
    struct mapping_sum *sum;
    const struct region *region;
    struct address_range range;
};

static void end_run(struct outside *outside, const struct run *run)
{
    if (run->sum && outside->target->kind != TARGET_CORE)
        run->sum->site.resident += pfa_regions_resident(&outside->regions, run->region, run->range);
}

static void add_piece(struct outside *outside, struct map *by_stack, struct run *run,
                      const struct piece_copy *piece)
{
    const struct list *regions = &outside->regions.list;
    struct mapping_sum *sum = NULL;
    for (size_t i = pfa_ranges_search(regions, piece->range.start); i < regions->count; i++) {
        const struct region *region = regions->items[i];
        struct address_range part = { GREATER(region->range.start, piece->range.start),
                                      LESSER(region->range.end, piece->range.end) };
        if (part.start >= part.end || !(sum = sum_for(outside, by_stack, piece->stack_id)))
            break;
        sum->site.mapped += part.end - part.start;
        if (run->sum == sum && run->region == region && run->range.end == part.start) {
            run->range.end = part.end;
        } else {
            end_run(outside, run);
            *run = (struct run){ sum, region, part };
        }
    }
    if (sum)
        sum->site.count++;
}

static bool has_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    const struct profalloc_mapping_site *first = a, *second = b;
    return first->resident != second->resident ? first->resident > second->resident
                                               : first->mapped > second->mapped;
}

void pfa_outside_sum_sites(struct outside *outside)
{
    outside->regions = pfa_regions_find(outside->target, outside->arena, &outside->own_ranges);
    if (outside->arena->has_failed)
        return;
    pfa_regions_expect(&outside->regions, trim_overlaps(outside));
    struct map by_stack = { 0 };
    struct run run = { 0 };
    for (size_t i = 0; i < outside->pieces.count && !outside->arena->has_failed; i++)
        add_piece(outside, &by_stack, &run, outside->pieces.items[i]);
    end_run(outside, &run);
    pfa_sort(outside->arena, outside->sites.items, outside->sites.count, has_more, NULL);
    for (size_t i = 0; i < outside->sites.count; i++)
        ((struct mapping_sum *)outside->sites.items[i])->site.index = i;
}
