/* Grows the tree of trails. */
#include "profile/record/unwind/walk/shortcuts.h"

#include "profile/record/unwind/store.h"

/* Stacks that come later are unwound each time. */
#define MOST_BRANCH_BYTES (64 * MIB)
/* A stack has a trail for each size that alloca was called with. */
enum { MOST_SHORTCUTS_PER_STACK = 16 };

struct hash_table pfa_branches;
struct lock pfa_shortcuts_lock;
RANK_LOCK(pfa_shortcuts_lock, RANK_SHORTCUTS);

/* Written under the lock. */
static SPARSE_TABLE struct trail trail;
static struct store branches;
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

static void add_branch(struct fork fork, const struct check *checks, size_t count)
{
    if (hash_table_get(&pfa_branches, fork_key(fork)) || !pfa_hash_table_reserve(&pfa_branches))
        return;
    size_t size = offsetof(struct branch, checks) + count * sizeof *checks;
    struct branch *branch = pfa_store_allocate(&branches, size);
    if (!branch)
        return;
    branch->fork = fork;
    for (size_t i = 0; i < count; i++) {
        branch->checks[i] = checks[i];
        branch->reach = GREATER(branch->reach, checks[i].offset);
    }
    STORE(is_full, branches.used_bytes >= MOST_BRANCH_BYTES);
    pfa_hash_table_put(&pfa_branches, fork_key(fork), branch);
}

static void graft_trail(struct fork fork)
{
    const struct check *next = trail.checks, *end = next + trail.count;
    for (const struct branch *branch; (branch = branch_at(fork)); next++) {
        const struct check *check = branch->checks;
        for (; next + 1 < end && check->value == next->value; next++)
            check++;
        /* Either another thread was first, or a plugin's record has become a permanent one. */
        if (next + 1 == end || check->offset != next->offset ||
            check->value >> CHECK_KIND_SHIFT != next->value >> CHECK_KIND_SHIFT)
            return;
        fork = (struct fork){ check, next->value };
    }
    add_branch(fork, next, (size_t)(end - next));
}

void pfa_shortcut_add(const struct origin *origin, struct trace *trace, struct stack_record *record)
{
    if (LOAD(record->shortcut_count) >= MOST_SHORTCUTS_PER_STACK || LOAD(is_full) ||
        !lock_try(&pfa_shortcuts_lock))
        return;
    STORE(record->shortcut_count, (uint8_t)(LOAD(record->shortcut_count) + 1));
    trail.base = origin->fp;
    trail.count = 0;
    trail.is_spoilt = false;
    enum walk_outcome outcome = pfa_walk_quickly(origin, trace, &trail);
    /* The end names the slot of the origin's own return address, which cannot pass for it. */
    trail_add(&trail, origin->fp + sizeof(uintptr_t), CHECK_END, record->id);
    if (outcome == (record->is_truncated ? WALK_CUT : WALK_COMPLETE) &&
        trace->depth == record->depth && !trail.is_spoilt)
        graft_trail(root_fork(trace->caller, trace->capacity));
    lock_release(&pfa_shortcuts_lock);
}
