/* Widens and narrows the rate of one class in one thread. */
#include "alloc/heap/scratch.h"

enum {
    /* This many samples within FAST_STREAK take about a quarter of a percent of the thread's time.
     */
    STREAK = 64,
    FAST_STREAK = 8,
    SLOW_STREAK = 250,
    DOUBLINGS_PER_STREAK = 2,
    MOST_DOUBLINGS = 6,
    /* A class that turned out to keep chunks stays narrow for a minute, so a slow leak is seen. */
    BAN = 60000,
};

static void restart(struct scratch_watch *watch, unsigned doublings, uint32_t now)
{
    watch->doublings = (uint8_t)doublings;
    watch->streak = 0;
    watch->streak_began = now;
}

void pfa_scratch_note_sample(struct scratch_watch *watch, const void *chunk, uint32_t now)
{
    uint32_t elapsed = now - watch->streak_began;
    watch->is_banned = watch->is_banned && now - watch->banned_at < BAN;
    if (watch->live_sample || watch->is_banned || elapsed >= SLOW_STREAK) {
        restart(watch, 0, now);
    } else if (++watch->streak == STREAK) {
        unsigned more = elapsed <= FAST_STREAK ? DOUBLINGS_PER_STREAK : 0;
        restart(watch, LESSER(watch->doublings + more, MOST_DOUBLINGS), now);
    }
    watch->live_sample = chunk;
}

bool pfa_scratch_note_miss(struct scratch_watch *watch, uint32_t now)
{
    bool was_expected = watch->expects_miss;
    watch->expects_miss = false;
    if (was_expected)
        return false;
    restart(watch, 0, now);
    watch->is_banned = true;
    watch->banned_at = now;
    return true;
}
