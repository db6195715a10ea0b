/* Recognises a class that a thread uses only for scratch buffers, and samples it less often.
 *
 * At the default rate, a loop over a buffer of 256 KiB is sampled two times in five, which takes
 * many times as long as the loop and says nothing new. A class counts as scratch while its samples
 * come fast, each is freed before the next, and its tlab needs no more chunks. A busy queue fails
 * the second test and a leak the third. docs/sampling.md has what this does to the estimates. */
#pragma once

#include "alloc/slab/size_class.h"

/* Smaller chunks are sampled too seldom for it to matter. */
enum { FIRST_SCRATCH_CLASS = SMALL_CLASSES - 17 };

/* Written by its thread alone. Times are in milliseconds. */
struct scratch_watch {
    const void *live_sample; /* the last one, until this thread frees it */
    uint32_t streak_began, banned_at;
    uint8_t streak;    /* of samples that were freed before the next */
    uint8_t doublings; /* of the rate */
    bool is_banned;
    bool expects_miss; /* a sampled small chunk goes back to its slab, and has to be replaced */
};

void pfa_scratch_note_sample(struct scratch_watch *watch, const void *chunk, uint32_t now);

/* For a class whose rate is wide. Returns whether it has narrowed. */
bool pfa_scratch_note_miss(struct scratch_watch *watch, uint32_t now);
