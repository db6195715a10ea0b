/* A set-associative table of stack ids, each with one use in the depot. A stack that no record has
 * stays until its slot is needed, so that a loop of mmap and munmap need not unwind each time. */
#include "profile/record/mappings/mapping_table.h"

#include "profile/record/unwind/stack_depot.h"

enum { WAYS = 16, SETS = MOST_MAPPING_STACKS / WAYS };

struct slot {
    uint32_t id, records;
};

static SPARSE_TABLE struct slot slots[SETS][WAYS];

/* The id's own slot, or else one that it may take, or else NULL. */
static struct slot *slot_for(uint32_t id)
{
    struct slot *set = slots[id % SETS], *spare = NULL;
    for (struct slot *slot = set; slot < set + WAYS; slot++) {
        if (slot->id == id)
            return slot;
        if (slot->records == 0 && (!spare || slot->id < spare->id))
            spare = slot;
    }
    return spare;
}

uint32_t pfa_mapping_stack_hold(uint32_t id)
{
    if (id == LOST_STACK_ID)
        return id;
    struct slot *slot = slot_for(id);
    if (!slot) {
        pfa_stack_change_use(id, USE_NONE, USE_NONE); /* A new stack would stay for ever. */
        return LOST_STACK_ID;
    }
    if (slot->id != id) {
        if (!pfa_stack_change_use(id, USE_NONE, USE_LIVE))
            return 0;
        pfa_stack_change_use(slot->id, USE_LIVE, USE_NONE);
        slot->id = id;
    }
    slot->records++;
    return id;
}

void pfa_mapping_stack_release(uint32_t id)
{
    if (id != LOST_STACK_ID)
        slot_for(id)->records--;
}
