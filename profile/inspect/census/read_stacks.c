/* Copies the stacks that a census needs. It goes through the pool and not the depot's table, in
 * which a search can miss while a bucket is split. */
#include "profile/inspect/census/steps.h"

struct stack_reading {
    struct census *census;
    const struct map *wanted;
};

static bool read_frames(struct target *target, uint64_t block, uint64_t *frames, size_t depth)
{
    size_t per_block = described(target, FACT_FRAME_BLOCK_FRAMES) / sizeof *frames;
    for (size_t first = 0; first < depth; first += per_block) {
        uint64_t next = 0;
        const struct piece pieces[] = {
            { block + described_offset(target, FACT_FRAME_BLOCK_NEXT), &next, sizeof next },
            { block + described_offset(target, FACT_FRAME_BLOCK_FRAMES), frames + first,
              LESSER(depth - first, per_block) * sizeof *frames },
        };
        if (block == 0 || !target->read(target, pieces, COUNT_OF(pieces)))
            return false;
        block = next;
    }
    return true;
}

/* What is read between two readings of one id belongs to that stack. */
static void add_stack(struct record_copy copy, void *context)
{
    const struct stack_reading *reading = context;
    struct census *census = reading->census;
    struct census_history *history = &census->history;
    const struct stack_record *earlier = copy.earlier, *record = copy.later;
    uint32_t id = LOAD(earlier->id);
    if (id <= LOST_STACK_ID ||
        LOAD(record->depth) > described(census->target, FACT_DEEPEST_STACK) ||
        (!pfa_map_get(reading->wanted, id) && !pfa_map_get(&census->wanted_stacks, id)))
        return;
    struct stack_record tidy = *record;
    tidy_flag(&tidy.is_truncated);
    tidy_flag(&tidy.is_folded);
    tidy_flag(&tidy.is_too_deep);
    struct stack *stack = ARENA_NEW(&history->stacks_arena, struct stack, 1);
    /* A later release may keep more frames than these reports have room for. */
    unsigned depth = LESSER(LOAD(record->depth), LARGEST_STACK_DEPTH);
    enum stack_end end = depth < LOAD(record->depth) ? STACK_TOO_DEEP : stack_end_of(&tidy);
    uint64_t *frames = ARENA_NEW(&history->stacks_arena, uint64_t, depth), id_after;
    if (stack && frames &&
        read_frames(census->target, (uintptr_t)LOAD(record->blocks), frames, depth) &&
        pfa_read_field(census->target, copy.address, FACT_STACK_ID, &id_after) && id_after == id) {
        *stack = (struct stack){ id, depth, end, frames };
        pfa_map_put(&history->stacks_arena, &history->stacks, id, stack);
    }
}

bool pfa_census_read_stacks(struct census *census, struct map *wanted)
{
    static struct stack lost = { .id = LOST_STACK_ID };
    static struct stack vanished = { .id = VANISHED_STACK_ID, .end = STACK_FOLDED };
    struct census_history *history = &census->history;
    return pfa_map_put(&history->stacks_arena, &history->stacks, lost.id, &lost) &&
           pfa_map_put(&history->stacks_arena, &history->stacks, vanished.id, &vanished) &&
           pfa_read_records(census, census->target->root.stacks, FACT_STACK,
                            sizeof(struct stack_record), add_stack,
                            &(struct stack_reading){ census, wanted });
}
