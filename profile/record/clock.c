/* Interpolates between readings of the system's clock. */
#include "profile/record/timeline.h"

#include "alloc/base/os.h"

#ifdef __x86_64__
enum {
    /* About 0.1 ms, which also bounds the error if the counter jumps. */
    TICKS_PER_READING = 1 << 18,
    /* A reading that took longer was interrupted, and cannot be paired with a tick. */
    LONGEST_READING = 512,
    SCALE_BITS = 16,
};

static THREAD_LOCAL struct {
    uint64_t ticks, time;
    uint64_t scale; /* nanoseconds per tick, in fixed point; 0 if unknown */
} reading;

static SLOW_PATH uint64_t take_reading(uint64_t ticks)
{
    uint64_t time = pfa_os_time(), elapsed_ticks = ticks - reading.ticks;
    if (elapsed_ticks < TICKS_PER_READING || __builtin_ia32_rdtsc() - ticks > LONGEST_READING)
        return time;
    /* A counter below 500 MHz, or a very long gap, gives no scale to trust. */
    uint64_t elapsed = time - reading.time;
    bool is_plausible = elapsed < NANOSECONDS_PER_SECOND && elapsed / 2 < elapsed_ticks;
    reading.scale = is_plausible ? (elapsed << SCALE_BITS) / elapsed_ticks : 0;
    reading.ticks = ticks;
    reading.time = time;
    return time;
}

uint64_t pfa_sample_time(void)
{
    uint64_t ticks = __builtin_ia32_rdtsc(), elapsed_ticks = ticks - reading.ticks;
    if (UNLIKELY(elapsed_ticks >= TICKS_PER_READING || reading.scale == 0))
        return take_reading(ticks);
    return reading.time + (elapsed_ticks * reading.scale >> SCALE_BITS);
}
#else
uint64_t pfa_sample_time(void)
{
    return pfa_os_time();
}
#endif
