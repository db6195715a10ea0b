/* Recognises a stack that was seen before, without unwinding it.
 *
 * A walk is a chain of loads, each of which waits for the one before. Checking a trail is a row of
 * loads from known places, which the processor overlaps. Trails that begin alike form a tree: where
 * a check fails, what was found there picks the branch to go on with. The tree only grows, and all
 * threads share it. */
#pragma once

#include "profile/record/unwind/arch/arch.h"
#include "profile/record/unwind/module_records.h"
#include "profile/record/unwind/tables.h"
#include "profile/record/unwind/walk/trail.h"

/* The rest of one trail. Immutable once published, but for its stack, which may go and come back
 * under another id. */
struct branch {
    struct fork {
        const struct check *check; /* the one that failed; NULL at a root */
        uint64_t found;            /* at a root, the caller and the depth */
    } fork;
    struct stack_alias stack;
    uint32_t reach; /* the largest offset */
    struct check checks[];
};

extern INTERNAL struct hash_table pfa_branches;
extern INTERNAL struct lock pfa_shortcuts_lock;

/* Walks the stack again to note its trail, if that is worthwhile and nobody else is at it. */
void pfa_shortcut_add(const struct origin *origin, struct trace *trace, enum walk_outcome outcome,
                      uint32_t stack_id);

/* As check_boldly, for a branch that may reach outside the window. NULL at an unreadable slot. */
const struct check *pfa_shortcut_check_warily(const struct check *check, uintptr_t base,
                                              struct window *window);

FAST_PATH struct fork root_fork(uintptr_t caller, unsigned depth)
{
    return (struct fork){ NULL, caller ^ (uint64_t)depth << FRAME_OFFSET_BITS };
}

FAST_PATH uint64_t fork_key(struct fork fork)
{
    return (((uintptr_t)fork.check << 28) ^ (uintptr_t)fork.check ^ fork.found * 2) | 1;
}

FAST_PATH const struct branch *branch_at(struct fork fork)
{
    const struct branch *branch = hash_table_get(&pfa_branches, fork_key(fork));
    return branch && branch->fork.check == fork.check && branch->fork.found == fork.found ? branch
                                                                                          : NULL;
}

FAST_PATH uintptr_t slot_of(const struct check *check, uintptr_t base)
{
    return *(const uintptr_t *)(base + check->offset);
}

/* Only a return address can: the other kinds have a top byte that no address has. */
FAST_PATH bool passes_at_once(const struct check *check, uintptr_t base)
{
    return strip_code_address(slot_of(check, base)) == check->value;
}

FAST_PATH const struct check *check_boldly(const struct check *check, uintptr_t base)
{
    for (;; check += 4) {
        if (!passes_at_once(check, base))
            return check;
        if (!passes_at_once(check + 1, base))
            return check + 1;
        if (!passes_at_once(check + 2, base))
            return check + 2;
        if (!passes_at_once(check + 3, base))
            return check + 3;
    }
}

/* Returns the stack id, or 0. `base` is the origin's frame pointer. */
FAST_PATH uint32_t shortcut_find(uintptr_t base, uintptr_t caller, unsigned depth)
{
    struct window window = window_open(base);
    struct fork fork = root_fork(caller, depth);
    for (const struct branch *branch; (branch = branch_at(fork));) {
        bool fits = window_holds(&window, base) && branch->reach < window.high - base;
        for (const struct check *check = branch->checks;; check++) {
            check = LIKELY(fits) ? check_boldly(check, base)
                                 : pfa_shortcut_check_warily(check, base, &window);
            if (UNLIKELY(!check))
                return 0;
            uint64_t kind = check->value >> CHECK_KIND_SHIFT;
            if (kind == CHECK_END)
                return LOAD(branch->stack.id);
            uintptr_t word = slot_of(check, base);
            fork = (struct fork){ check, strip_code_address(word) };
            if (kind == CHECK_STACK_ADDRESS)
                fork.found = check_value(CHECK_STACK_ADDRESS, word - base);
            else if (kind == CHECK_PLUGIN)
                fork.found = check_value(CHECK_PLUGIN, pfa_plugin_id_at(fork.found - 1));
            if (fork.found != check->value)
                break;
        }
    }
    return 0;
}
