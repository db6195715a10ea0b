/* Keeps the sampler, and the allocator behind it, out of the command. */
#include "profile/record/sampler.h"

__attribute__((weak)) THREAD_LOCAL unsigned pfa_pause_depth;
