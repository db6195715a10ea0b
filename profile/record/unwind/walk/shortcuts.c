/* Grows the tree of trails. */
#include "profile/record/unwind/walk/shortcuts.h"

#include "alloc/base/metadata.h"

/* Stacks that come later are unwound each time. The table for so many branches takes 1 MiB. */
#define MOST_BRANCH_BYTES (4 * MIB)
enum { MOST_BRANCHES = 1 << 15 };
/* A stack has a trail for each size that alloca was called with. */
enum { MOST_SHORTCUTS_PER_STACK = 16 };

struct hash_table pfa_branches;
struct lock pfa_shortcuts_lock;
RANK_LOCK(pfa_shortcuts_lock, RANK_SHORTCUTS);

/* Written under the lock. */
static SPARSE_TABLE struct trail trail;
static size_t branch_bytes;
static _Atomic bool is_full;

const struct check *pfa_shortcut_check_warily(const struct check *check, uintptr_t base,
                                              struct window *window)
{
    for (uintptr_t word; window_read(window, base + check->offset, &word); check++) {
        if (strip_code_address(word) != check->value)
            return check;
    }
    return NULL;
}

static struct branch *add_branch(struct fork fork, const struct check *checks, size_t count)
{
    if (LOAD(is_full) || hash_table_get(&pfa_branches, fork_key(fork)) ||
        !pfa_hash_table_reserve(&pfa_branches))
        return NULL;
    size_t size =
        align_up(offsetof(struct branch, checks) + count * sizeof *checks, _Alignof(struct branch));
    struct branch *branch = pfa_metadata_allocate(size, _Alignof(struct branch));
    if (!branch)
        return NULL;
    branch->fork = fork;
    for (size_t i = 0; i < count; i++) {
        branch->checks[i] = checks[i];
        branch->reach = GREATER(branch->reach, checks[i].offset);
    }
    pfa_hash_table_put(&pfa_branches, fork_key(fork), branch);
    branch_bytes += size;
    STORE(is_full, branch_bytes >= MOST_BRANCH_BYTES || pfa_branches.count == MOST_BRANCHES);
    return branch;
}

/* Finds or adds the branch that the trail ends in, or returns NULL. */
static struct branch *graft_trail(struct fork fork)
{
    const struct check *next = trail.checks, *end = next + trail.count;
    for (const struct branch *branch; (branch = branch_at(fork)); next++) {
        const struct check *check = branch->checks;
        for (; next + 1 < end && check->value == next->value; next++)
            check++;
        /* A plugin's record has become a permanent one. */
        if (check->offset != next->offset ||
            check->value >> CHECK_KIND_SHIFT != next->value >> CHECK_KIND_SHIFT)
            return NULL;
        if (next + 1 == end)
            return (struct branch *)branch;
        fork = (struct fork){ check, next->value };
    }
    return add_branch(fork, next, (size_t)(end - next));
}

void pfa_shortcut_add(const struct origin *origin, struct trace *trace, enum walk_outcome outcome,
                      uint32_t stack_id)
{
    /* Should the record be reused meanwhile, another stack has one try fewer. A full tree still
     * gives each stack one, since it may have a branch from before it was folded away. */
    struct stack_record *record = pfa_stack_by_id(stack_id);
    uint8_t count = record ? LOAD(record->shortcut_count) : MOST_SHORTCUTS_PER_STACK;
    if (count >= (LOAD(is_full) ? 1 : MOST_SHORTCUTS_PER_STACK) || !lock_try(&pfa_shortcuts_lock))
        return;
    STORE(record->shortcut_count, (uint8_t)(count + 1));
    trail.base = origin->fp;
    trail.count = 0;
    trail.is_spoilt = false;
    unsigned depth = trace->depth;
    bool is_same = pfa_walk_quickly(origin, trace, &trail) == outcome && trace->depth == depth;
    /* The end names the slot of the origin's own return address, which cannot pass for it. */
    trail_add(&trail, origin->fp + sizeof(uintptr_t), CHECK_END, 0);
    struct branch *branch =
        is_same && !trail.is_spoilt ? graft_trail(root_fork(trace->caller, trace->capacity)) : NULL;
    /* Pairs with the depot's clearing of the id, after which it leaves the alias alone. */
    if (branch && LOAD_ACQUIRE(branch->stack.id) == 0)
        pfa_stack_add_alias(stack_id, &branch->stack);
    lock_release(&pfa_shortcuts_lock);
}
