/* Finds the free chunks that threads hold in their tlabs. */
#include "profile/inspect/census/steps.h"

enum {
    /* Far more than 10,000 threads can hold. */
    MOST_HELD_CHUNKS = 1 << 25,
    /* A stack of recent chunks has NULL below its bottom. No aligned block crosses a page. */
    STACK_BLOCK = 512,
    MOST_STACK_BLOCKS = 4096 * sizeof(uint64_t) / STACK_BLOCK + 1,
};

struct held_search {
    struct census *census;
    struct list *held;
    uint64_t empty_top; /* most tlabs have no room, and share one */
};

static void add_held(const struct held_search *search, uint64_t chunk)
{
    if (search->held->count < MOST_HELD_CHUNKS)
        pfa_list_append(&search->census->arena, search->held, (void *)chunk);
}

/* Whatever its thread does meanwhile, each slot below the top holds a chunk that was free at some
 * time since the top was read. A tlab without room points to a constant, which a core leaves out.
 */
static void read_recent(const struct held_search *search, uint64_t top)
{
    uint64_t slots[STACK_BLOCK / sizeof(uint64_t)];
    for (int blocks = 0; top != 0 && blocks < MOST_STACK_BLOCKS; blocks++) {
        uint64_t block = align_down(top - 1, STACK_BLOCK);
        if (!target_read(search->census->target, block, slots, top - block))
            return;
        for (size_t slot = (top - block) / sizeof *slots; slot != 0; slot--) {
            if (slots[slot - 1] == 0)
                return;
            add_held(search, slots[slot - 1]);
        }
        top = block;
    }
}

/* A region that is being replaced belongs to a busy thread, for which nothing exact is promised. */
static void read_region(const struct held_search *search, const char *earlier, const char *tlab)
{
    const struct target *target = search->census->target;
    uint64_t sequence = field_of(target, earlier, FACT_TLAB_SEQUENCE);
    uint64_t size = field_of(target, tlab, FACT_TLAB_CHUNK_SIZE);
    uint64_t next = field_of(target, tlab, FACT_TLAB_NEXT);
    uint64_t length = field_of(target, tlab, FACT_TLAB_END) - next;
    if (length == 0 || size == 0 || length / size > MOST_DESCRIBED_CHUNKS || sequence % 2 == 1 ||
        field_of(target, tlab, FACT_TLAB_SEQUENCE) != sequence)
        return;
    for (size_t i = 0; i < length / size; i++)
        add_held(search, next + i * size);
}

static void read_thread_heap(struct record_copy copy, void *context)
{
    struct held_search *search = context;
    const struct target *target = search->census->target;
    size_t size = described(target, FACT_TLAB), at = described_offset(target, FACT_HEAP_TLABS);
    for (size_t left = described(target, FACT_HEAP_TLABS) / size; left != 0; left--, at += size) {
        const char *tlab = (const char *)copy.later + at;
        uint64_t top = field_of(target, tlab, FACT_TLAB_TOP), before = search->held->count;
        if (top != search->empty_top)
            read_recent(search, top);
        if (search->held->count == before)
            search->empty_top = top;
        read_region(search, (const char *)copy.earlier + at, tlab);
    }
    note_time(search->census, field_of(target, copy.later, FACT_HEAP_LAST_UPKEEP));
}

static bool is_lower(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return (uintptr_t)a < (uintptr_t)b;
}

bool pfa_census_read_held(struct census *census, struct list *held)
{
    return pfa_read_records(census, census->target->root.heaps, FACT_HEAP, UNCONVERTED,
                            read_thread_heap, &(struct held_search){ census, held, 0 }) &&
           pfa_sort(&census->arena, held->items, held->count, is_lower, NULL);
}
