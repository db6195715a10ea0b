/* Takes the allocator's ranges out of the kernel's list. Residency is asked page by page, which
 * costs in proportion to the range. Only for vast ranges is smaps read, which costs in proportion
 * to the whole process. */
#include "profile/inspect/outside/regions.h"

#include "alloc/base/os.h"
#include "profile/support/parse.h"

/* Some tens of milliseconds of asking. */
#define PAGE_BY_PAGE_BUDGET (16384 * MIB)
/* Where smaps cannot tell, since the kernel has joined vast mappings of several sites, the answer
 * is worth about half a second. Past this, they share the joined mapping's total by their sizes. */
#define JOINED_MAPPINGS_BUDGET (16 * PAGE_BY_PAGE_BUDGET)
/* It takes about one call, as any range does. */
#define SMALL_RANGE MIB

void pfa_ranges_add(struct arena *arena, struct list *ranges, struct address_range range)
{
    struct address_range *copy = ARENA_NEW(arena, struct address_range, 1);
    if (copy && pfa_list_append(arena, ranges, copy))
        *copy = range;
}

void pfa_ranges_add_blocks(struct arena *arena, struct list *ranges, const struct arena *scratch)
{
    for (const struct arena_block *block = scratch->blocks; block; block = block->next) {
        uintptr_t start = (uintptr_t)block, end = align_up(start + block->size, pfa_os_page_size());
        pfa_ranges_add(arena, ranges, (struct address_range){ start, end });
    }
}

static bool starts_lower(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct address_range *)a)->start < ((const struct address_range *)b)->start;
}

void pfa_ranges_sort(struct arena *arena, struct list *ranges)
{
    pfa_sort(arena, ranges->items, ranges->count, starts_lower, NULL);
}

size_t pfa_ranges_search(const struct list *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct address_range *)ranges->items[middle])->end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The kernel backs shared and huge anonymous memory with files of these names. */
static bool is_anonymous(const struct target_mapping *mapping)
{
    return *mapping->path != '/' || strcmp(mapping->path, "/dev/zero") == 0 ||
           strcmp(mapping->path, "/anon_hugepage") == 0;
}

static void add_region(struct regions *regions, const struct target_mapping *mapping,
                       uint64_t start, uint64_t end)
{
    struct region *region = start < end ? ARENA_NEW(regions->arena, struct region, 1) : NULL;
    if (region) {
        *region = (struct region){ { start, end }, mapping };
        pfa_list_append(regions->arena, &regions->list, region);
    }
}

struct regions pfa_regions_find(struct target *target, struct arena *arena, struct list *own_ranges)
{
    static const struct target_mapping everything = { .end = INT64_MAX, .path = "" };
    struct regions regions = { .target = target, .arena = arena, .budget = PAGE_BY_PAGE_BUDGET };
    /* A debugger's core leaves out the mappings that cannot be read. */
    struct target_mappings mappings =
        target->kind == TARGET_CORE ? (struct target_mappings){ 0 } : target->mappings(target);
    if (target->kind == TARGET_SELF) {
        pfa_ranges_add_blocks(arena, own_ranges, arena);
        pfa_ranges_add_blocks(arena, own_ranges, &target->arena);
    }
    pfa_ranges_sort(arena, own_ranges);
    uint64_t cursor = 0;
    for (size_t i = 0, next_own = 0; i < GREATER(mappings.count, 1); i++) {
        const struct target_mapping *mapping = mappings.count ? mappings.items[i] : &everything;
        if (!is_anonymous(mapping))
            continue;
        cursor = GREATER(cursor, mapping->start);
        for (; next_own < own_ranges->count; next_own++) {
            const struct address_range *own = own_ranges->items[next_own];
            if (own->start >= mapping->end)
                break;
            add_region(&regions, mapping, cursor, own->start);
            cursor = GREATER(cursor, own->end);
        }
        add_region(&regions, mapping, cursor, mapping->end);
        cursor = GREATER(cursor, mapping->end);
    }
    return regions;
}

struct smaps_reading {
    struct regions *regions;
    uint64_t start;
};

/* Each mapping has a line that begins with its range, and then lines that begin with capitals. */
static void take_smaps_line(const char *line, void *context)
{
    struct smaps_reading *reading = context;
    struct regions *regions = reading->regions;
    if (*line < 'A' || *line > 'Z') {
        reading->start = scan_number(&line, 16);
    } else if (starts_with(line, "Rss:")) {
        uint64_t *total = ARENA_NEW(regions->arena, uint64_t, 1);
        if (total && pfa_map_put(regions->arena, &regions->totals, reading->start, total))
            *total = pfa_bytes_in_proc_line(line);
    }
}

uint64_t pfa_bytes_in_proc_line(const char *line)
{
    line += strcspn(line, "0123456789");
    return scan_number(&line, 10) * KIB;
}

void pfa_regions_expect(struct regions *regions, uint64_t bytes)
{
    if (bytes <= regions->budget)
        return;
    pfa_target_read_lines(regions->target, "smaps", take_smaps_line,
                          &(struct smaps_reading){ regions, 0 });
    regions->budget = JOINED_MAPPINGS_BUDGET;
}

static bool can_afford(struct regions *regions, uint64_t bytes)
{
    if (bytes > regions->budget)
        return bytes <= SMALL_RANGE;
    regions->budget -= bytes;
    return true;
}

static uint64_t ask(const struct regions *regions, uint64_t start, uint64_t end)
{
    return start < end ? regions->target->resident(regions->target, start, end - start) : 0;
}

uint64_t pfa_regions_resident(struct regions *regions, const struct region *region,
                              struct address_range range)
{
    const struct target_mapping *mapping = region->mapping;
    const uint64_t *total = pfa_map_get(&regions->totals, mapping->start);
    uint64_t size = range.end - range.start, whole = mapping->end - mapping->start;
    if (total && *total == 0)
        return 0;
    /* The kernel joins neighbours into one mapping, so a vast range is its total less theirs. */
    if (total && whole - size < size && can_afford(regions, whole - size)) {
        uint64_t others =
            ask(regions, mapping->start, range.start) + ask(regions, range.end, mapping->end);
        return LESSER(*total - LESSER(others, *total), size);
    }
    if (can_afford(regions, size))
        return ask(regions, range.start, range.end);
    return total ? (uint64_t)((double)LESSER(*total, whole) / (double)whole * (double)size) : 0;
}
