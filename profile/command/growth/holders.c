/* Copies the tree of holders, and sums the shares of sites that have become one. */
#include "profile/command/growth/holders.h"

#include "profile/command/command.h"
#include "profile/command/growth/figures.h"
#include "profile/support/text_set.h"

static bool is_larger(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct holder_share *)a)->amount.bytes >
           ((const struct holder_share *)b)->amount.bytes;
}

static void move_shares(struct holder *holder, const struct profalloc_site *const *new_sites,
                        struct arena *arena)
{
    struct text_set by_site = { 0 };
    void **shares = checked(ARENA_NEW(arena, void *, holder->share_count));
    size_t count = 0;
    for (size_t i = 0; i < holder->share_count; i++) {
        const struct holder_share *old = holder->shares[i];
        const struct profalloc_site *site = new_sites[old->site->index];
        struct text_entry *entry = checked(
            pfa_text_set_add(arena, &by_site, (const char *)&site->index, sizeof site->index));
        struct holder_share *share = (struct holder_share *)entry->value;
        if (share) {
            add_estimate(&share->amount, &old->amount);
        } else {
            entry->value = shares[count++] = share =
                checked(ARENA_NEW(arena, struct holder_share, 1));
            *share = (struct holder_share){ site, old->amount };
        }
    }
    pfa_sort(arena, shares, count, is_larger, NULL);
    holder->shares = (const void *)shares;
    holder->share_count = count;
}

static const struct holder *const *move_holders(const struct holder *const *holders, size_t count,
                                                const struct profalloc_site *const *new_sites,
                                                struct arena *arena)
{
    const struct holder **copies = checked(ARENA_NEW(arena, const struct holder *, count));
    for (size_t i = 0; i < count; i++) {
        struct holder *copy = checked(ARENA_NEW(arena, struct holder, 1));
        *copy = *holders[i];
        move_shares(copy, new_sites, arena);
        copy->holders = move_holders(copy->holders, copy->holder_count, new_sites, arena);
        copies[i] = copy;
    }
    return copies;
}

const struct profalloc_scan *move_scan(const struct profalloc_scan *scan,
                                       const struct profalloc_site *const *new_sites,
                                       struct arena *arena)
{
    struct profalloc_scan *copy = checked(ARENA_NEW(arena, struct profalloc_scan, 1));
    *copy = *scan;
    copy->holders = move_holders(scan->holders, scan->holder_count, new_sites, arena);
    return copy;
}
