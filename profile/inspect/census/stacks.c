/* Copies the stacks that a census needs. It goes through the pool and not the depot's table, in
 * which a search can miss while a bucket is split. */
#include "profile/inspect/census/steps.h"

struct stack_reading {
    struct census *census;
    const struct map *wanted;
};

static bool read_frames(struct target *target, const struct stack_record *record, uint64_t *frames)
{
    struct frame_block block;
    const struct frame_block *next = LOAD(record->blocks);
    for (size_t i = 0; i < LOAD(record->depth); i++) {
        if (i % FRAMES_PER_BLOCK == 0) {
            if (!TARGET_COPY(target, next, &block))
                return false;
            next = LOAD(block.next);
        }
        frames[i] = LOAD(block.frames[i % FRAMES_PER_BLOCK]);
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
    uint32_t id = LOAD(earlier->id), id_after;
    if (id <= LOST_STACK_ID || LOAD(record->depth) > LARGEST_STACK_DEPTH ||
        (!pfa_map_get(reading->wanted, id) && !pfa_map_get(&census->wanted_stacks, id)))
        return;
    struct stack_record tidy = *record;
    tidy_flag(&tidy.is_truncated);
    tidy_flag(&tidy.is_folded);
    tidy_flag(&tidy.is_too_deep);
    struct stack *stack = ARENA_NEW(&history->arena, struct stack, 1);
    uint64_t *frames = ARENA_NEW(&history->arena, uint64_t, LOAD(record->depth));
    if (stack && frames && read_frames(census->target, record, frames) &&
        target_read(census->target, copy.address + offsetof(struct stack_record, id), &id_after,
                    sizeof id_after) &&
        id_after == id) {
        *stack = (struct stack){ id, LOAD(record->depth), stack_end_of(&tidy), frames };
        pfa_map_put(&history->arena, &history->stacks, id, stack);
    }
}

bool pfa_census_read_stacks(struct census *census, struct map *wanted)
{
    static struct stack lost = { .id = LOST_STACK_ID };
    static struct stack vanished = { .id = VANISHED_STACK_ID, .end = STACK_FOLDED };
    struct census_history *history = &census->history;
    return pfa_map_put(&history->arena, &history->stacks, lost.id, &lost) &&
           pfa_map_put(&history->arena, &history->stacks, vanished.id, &vanished) &&
           pfa_read_pool(census, census->target->root.stacks, sizeof(struct stack_record),
                         add_stack, &(struct stack_reading){ census, wanted });
}
