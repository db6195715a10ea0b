/* The sample rate and the random gaps. */
#include "profile/record/sampler.h"

#include "alloc/base/os.h"
#include "profalloc.h"
#include "profile/record/peak.h"
#include "profile/support/math.h"
#include "profile/support/options.h"

/* Only a rate beyond any heap reaches this, and it keeps the fixed-point sums in range. */
#define HEAVIEST_WEIGHT 0x1p40

/* Defined by a program that was compiled with -DPROFALLOC_SAMPLE_RATE. */
extern EXPORTED const uint64_t profalloc_program_sample_rate __attribute__((weak));

struct quiet_word pfa_sampling_epoch = { 1 };
struct sampling_history pfa_sampling_history;
struct sampling_rate pfa_sampling_rate = { .fixed = 1 };

static _Atomic uint64_t process_seed, unnumbered_threads, forks;
static THREAD_LOCAL uint64_t random_state;

/* The splitmix64 finaliser. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static uint64_t fresh_seed(void)
{
    return scramble(pfa_os_time()) + (uint64_t)pfa_os_process_id();
}

void pfa_sampler_seed_thread(uint64_t number)
{
    random_state = scramble(scramble(process_seed) + hash_word(number + 1));
}

/* Exponentially distributed with mean 1. */
static double draw_exponential(void)
{
    if (UNLIKELY(random_state == 0))
        pfa_sampler_seed_thread(~++unnumbered_threads - 1);
    random_state += hash_word(1);
    return -natural_log((double)(int64_t)((scramble(random_state) >> 11) + 1) * 0x1p-53);
}

static void set_once(_Atomic bool *flag)
{
    if (!LOAD(*flag))
        *flag = true;
}

void pfa_profiler_draw_gap(struct countdown *countdown, unsigned doublings)
{
    if (pfa_pause_depth != 0) {
        /* One chunk at a time and never a sample, so that no region outlasts the pause. */
        *countdown = (struct countdown){ 0 };
        return;
    }
    countdown->is_drawn = true;
    uint64_t bytes = LOAD(pfa_sampling_rate.is_disabled) ? 0 : current_rate(&pfa_sampling_rate);
    /* The doublings depend on the clock, and a seed must repeat a run. */
    if (bytes == WIDEST_DEFAULT_RATE && LOAD(pfa_sampling_rate.is_widening) &&
        !pfa_options.has_seed)
        bytes <<= doublings;
    float rate = countdown->rate = (float)bytes;
    if (rate == 1) {
        countdown->bytes_until_sample = 0;
    } else if (rate == 0) {
        countdown->bytes_until_sample = UINT64_MAX;
        set_once(&pfa_sampling_history.has_gaps);
    } else {
        double gap = draw_exponential() * (double)rate;
        countdown->bytes_until_sample = gap < 0x1p63 ? (uint64_t)(int64_t)gap : UINT64_MAX;
        set_once(&pfa_sampling_history.has_estimates);
    }
}

float pfa_sampler_accept(size_t usable_size, float rate)
{
    if (pfa_pause_depth != 0)
        return 0;
    if (LOAD(pfa_sampling_rate.is_disabled)) {
        set_once(&pfa_sampling_history.has_gaps);
        return 0;
    }
    double weight = rate == 1 ? 1 : 1 / one_minus_exp_of_minus((double)usable_size / (double)rate);
    weight = LESSER(weight, HEAVIEST_WEIGHT);
    if (LOAD(pfa_sampling_rate.is_widening) &&
        current_rate(&pfa_sampling_rate) < WIDEST_DEFAULT_RATE) {
        pfa_sampling_rate.early_samples++;
        pfa_sampling_rate.early_bytes += (uint64_t)(weight * (double)usable_size);
    }
    return (float)weight;
}

int64_t pfa_profiler_counted(void)
{
    return LOAD(pfa_peak.counted);
}

static void redraw(void)
{
    pfa_sampling_epoch.value++;
}

void pfa_sampler_start(void)
{
    process_seed = pfa_options.has_seed ? pfa_options.seed : fresh_seed();
    pfa_sampler_seed_thread(0);
    if (pfa_options.has_sample_rate)
        pfa_sampling_rate.fixed = pfa_options.sample_rate;
    else if (&profalloc_program_sample_rate)
        pfa_sampling_rate.fixed = profalloc_program_sample_rate;
    else
#ifdef PFA_BUILD_SAMPLE_RATE
        pfa_sampling_rate.fixed = PFA_BUILD_SAMPLE_RATE;
#else
        pfa_sampling_rate.is_widening = true;
#endif
    redraw();
}

void pfa_sampler_after_fork(bool is_child)
{
    forks++;
    if (!is_child)
        return;
    process_seed = pfa_options.has_seed ? scramble(process_seed) + forks : fresh_seed();
    pfa_sampler_seed_thread(0);
    redraw();
}

uint64_t profalloc_get_sample_rate(void)
{
    return current_rate(&pfa_sampling_rate);
}

void profalloc_set_sample_rate(uint64_t bytes)
{
    pfa_sampling_rate.fixed = bytes;
    pfa_sampling_rate.is_widening = false;
    redraw();
}

void profalloc_enable(void)
{
    pfa_sampling_rate.is_disabled = false;
    redraw();
}

void profalloc_disable(void)
{
    pfa_sampling_rate.is_disabled = true;
    redraw();
}

int profalloc_is_enabled(void)
{
    return !pfa_sampling_rate.is_disabled;
}
