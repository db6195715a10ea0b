/* Asks which pages are resident, and shares them out. */
#include "profile/inspect/census/steps.h"

#include "alloc/base/os.h"
#include "profile/support/parse.h"

/* A slab is mostly empty if at most one chunk in this many is live. */
enum { SURVIVOR_RATIO = 4 };
/* The usual limit on all of a process's mappings is 65,530. */
enum { MOST_MAPPINGS = 1 << 20 };
/* The list breaks off when a segment is unmapped under a reader in another process. */
enum { SEGMENT_ATTEMPTS = 8 };

static size_t resident_at(const struct residency *residency, uint64_t start, size_t size)
{
    struct target *target = residency->census->target;
    return residency->is_wanted ? target->resident(target, start, size) : 0;
}

void pfa_residency_start(struct residency *residency, struct census *census)
{
    *residency = (struct residency){
        .census = census,
        .is_wanted = census->scope == SNAPSHOT_FULL && census->target->kind != TARGET_CORE,
    };
    char text[64] = "";
    if (residency->is_wanted)
        pfa_target_read_proc(census->target, "statm", text, sizeof text);
    const char *space = strchr(text, ' '), *pages = space ? space + 1 : "";
    residency->resident = scan_number(&pages, 10) * pfa_os_page_size();
}

/* Of the slab's bytes [from, to). Most slabs are wholly resident, and need no system call. */
static size_t resident_within(const struct residency *residency, const struct census_slab *slab,
                              size_t slab_resident, size_t from, size_t to)
{
    if (slab_resident == 0 || from >= to)
        return 0;
    return slab_resident == slab->bytes ? to - from
                                        : resident_at(residency, slab->start + from, to - from);
}

struct slab_residency pfa_residency_add_slab(struct residency *residency,
                                             const struct census_slab *slab)
{
    size_t resident = resident_at(residency, slab->start, slab->bytes);
    size_t live = slab->capacity == 1 ? resident : 0;
    for (size_t from = 0, to;
         slab->capacity > 1 && resident != 0 &&
         (from = bitmap_find(slab->live, from, slab->capacity, true)) < slab->capacity;
         from = to) {
        to = bitmap_find(slab->live, from, slab->capacity, false);
        live += resident_within(residency, slab, resident, from * slab->chunk_size,
                                to * slab->chunk_size);
    }
    size_t unused = GREATER(resident, live) - live;
    residency->in_live_chunks += live;
    residency->in_free_chunks += unused;
    residency->in_huge_chunks += slab->is_huge ? live : 0;
    residency->in_guarded_chunks += slab->is_guarded ? live : 0;
    residency->untouched += slab->live_count * slab->chunk_size - live;
    bool is_pinned =
        slab->live_count * SURVIVOR_RATIO <= slab->capacity && unused >= slab->bytes / 2;
    return (struct slab_residency){ resident, is_pinned ? unused : 0 };
}

double pfa_residency_add_sample(struct residency *residency, const struct census_slab *slab,
                                struct slab_residency resident, size_t index)
{
    if (!residency->is_wanted)
        return 0;
    const struct sample *sample = &slab->samples[index];
    size_t start = index * slab->chunk_size;
    size_t end = start + LESSER(sample->requested_size, slab->chunk_size);
    size_t in_request = resident_within(residency, slab, resident.resident, start, end);
    size_t in_rounding =
        resident_within(residency, slab, resident.resident, end, start + slab->chunk_size);
    residency->in_rounding += sample->weight * (double)(int64_t)in_rounding;
    return sample->weight * (double)(int64_t)(end - start - in_request);
}

void pfa_census_add_own_range(struct census *census, uint64_t start, uint64_t size)
{
    struct address_range *range = ARENA_NEW(&census->arena, struct address_range, 1);
    if (!range || !pfa_list_append(&census->arena, &census->own_ranges, range))
        return;
    *range = (struct address_range){ start, start + size };
    if (census->observer)
        census->observer->own_range(*range, census->observer->context);
}

/* Allocates nothing, since it may run under the segments' lock. Returns whether it found the end.
 */
static bool list_segments(struct target *target, struct address_range *ranges, size_t capacity,
                          size_t *count)
{
    size_t unit = described(target, FACT_BYTES_OF_UNIT);
    uint64_t address, next, start, units;
    *count = 0;
    if (!pfa_read_field(target, (uintptr_t)target->root.segments, FACT_SEGMENTS_ALL, &address))
        return false;
    for (; address != 0; address = next) {
        if (*count == capacity || address >= ADDRESS_LIMIT ||
            !pfa_read_field(target, address, FACT_SEGMENT_NEXT, &next) ||
            !pfa_read_field(target, address, FACT_SEGMENT_START, &start) ||
            !pfa_read_field(target, address, FACT_SEGMENT_UNITS, &units) ||
            units > address / unit || start != address - units * unit)
            return false;
        ranges[(*count)++] = (struct address_range){ start, address };
    }
    return true;
}

static size_t segment_header_size(const struct target *target, size_t segment_size)
{
    size_t units = segment_size / described(target, FACT_BYTES_OF_UNIT);
    size_t size =
        described(target, FACT_BYTES_OF_SEGMENT_HEADER) +
        units * described(target, FACT_BYTES_PER_UNIT) +
        align_up(units, WORD_BITS) / WORD_BITS * described(target, FACT_BYTES_PER_64_UNITS);
    return LESSER(size, segment_size);
}

static bool add_segments(struct residency *residency)
{
    struct census *census = residency->census;
    struct target *target = census->target;
    struct address_range *ranges = NULL;
    size_t count = 0, capacity = 0;
    bool is_whole = false;
    for (int attempt = 0; !is_whole && attempt < SEGMENT_ATTEMPTS; attempt++) {
        if (count == capacity && capacity < MOST_MAPPINGS) {
            capacity = GREATER(32 * capacity, MOST_MAPPINGS / 1024);
            if (!(ranges = ARENA_NEW(&census->arena, struct address_range, capacity)))
                return false;
        }
        /* A segment's header goes with its mapping, so the calling process must not race. */
        target_hold(target, HOLD_SEGMENTS, true);
        is_whole = list_segments(target, ranges, capacity, &count);
        target_hold(target, HOLD_SEGMENTS, false);
    }
    if (!is_whole)
        note_damage(census);
    for (size_t i = 0; i < count; i++) {
        size_t size = ranges[i].end - ranges[i].start;
        size_t header_size = segment_header_size(target, size);
        residency->in_segments += resident_at(residency, ranges[i].start, size);
        residency->in_metadata += resident_at(residency, ranges[i].end, header_size);
        pfa_census_add_own_range(census, ranges[i].start, size + header_size);
    }
    return true;
}

static void add_metadata(struct residency *residency)
{
    struct census *census = residency->census;
    struct target *target = census->target;
    uint64_t address = 0, next, size;
    target_read(target, (uintptr_t)target->root.metadata_blocks, &address, sizeof address);
    for (struct map seen = { 0 }; address != 0; address = next) {
        if (address % SMALLEST_PAGE != 0 || pfa_map_get(&seen, address) ||
            !pfa_map_put(&census->arena, &seen, address, census) ||
            !pfa_read_field(target, address, FACT_METADATA_BLOCK_NEXT, &next) ||
            !pfa_read_field(target, address, FACT_METADATA_BLOCK_SIZE, &size) ||
            address >= ADDRESS_LIMIT || size >= ADDRESS_LIMIT) {
            note_damage(census);
            return;
        }
        residency->in_metadata += resident_at(residency, address, size);
        pfa_census_add_own_range(census, address, size);
    }
}

/* What the pool has beside its live chunks is the cost of the guards: the rest of those chunks'
 * pages, and the copies of freed ones. */
static void add_guard_pool(struct residency *residency)
{
    const struct guard_status *guards = &residency->census->guards;
    uint64_t resident = resident_at(residency, guards->pool_start, guards->pool_size);
    /* Most of it is closed, so that answer means that a sandbox hides which pages are resident. */
    if (resident != guards->pool_size)
        residency->in_metadata += resident - LESSER(residency->in_guarded_chunks, resident);
    pfa_census_add_own_range(residency->census, guards->pool_start, guards->pool_size);
}

static struct profalloc_memory share_out(const struct residency *residency)
{
    uint64_t in_slabs = residency->in_live_chunks + residency->in_free_chunks;
    uint64_t in_heap =
        residency->in_segments + residency->in_huge_chunks + residency->in_guarded_chunks;
    struct profalloc_memory memory = {
        .rounding = (uint64_t)LESSER(residency->in_rounding, (double)residency->in_live_chunks),
        .slab_free = residency->in_free_chunks,
        .cached = GREATER(in_heap, in_slabs) - in_slabs,
        .metadata = residency->in_metadata,
        .untouched = residency->untouched,
    };
    memory.live = residency->in_live_chunks - memory.rounding;
    /* The kernel's total is approximate, and was read a moment earlier. */
    uint64_t inside = in_slabs + memory.cached + memory.metadata;
    memory.resident = GREATER(residency->resident, inside);
    memory.outside = memory.resident - inside;
    return memory;
}

bool pfa_residency_finish(struct residency *residency)
{
    struct census *census = residency->census;
    if (census->scope != SNAPSHOT_FULL && !census->observer)
        return true;
    if (!add_segments(residency))
        return false;
    add_metadata(residency);
    if (census->guards.pool_size != 0)
        add_guard_pool(residency);
    uint64_t table = (uintptr_t)census->target->root.own_table;
    if (table != 0 && table < ADDRESS_LIMIT)
        pfa_census_add_own_range(census, table, described(census->target, FACT_BYTES_OF_OWN_TABLE));
    if (residency->is_wanted)
        census->memory = share_out(residency);
    return true;
}
