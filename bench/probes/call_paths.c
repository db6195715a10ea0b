/* Four functions, with frames of different sizes, that call each other in any order. */
#include "bench/probes/call_paths.h"

typedef void *step(uint64_t path, unsigned depth, void *(*leaf)(void *), void *argument);
static step first, second, third, fourth;
static step *const steps[] = { first, second, third, fourth };

/* The asm keeps the array, and keeps the call from becoming a jump. */
#define DEFINE_STEP(name, frame_bytes)                                                         \
    static void *name(uint64_t path, unsigned depth, void *(*leaf)(void *), void *argument)    \
    {                                                                                          \
        char locals[frame_bytes];                                                              \
        void *result =                                                                         \
            depth > 1 ? steps[path % 4](path / 4, depth - 1, leaf, argument) : leaf(argument); \
        __asm__ volatile("" : : "r"(locals) : "memory");                                       \
        return result;                                                                         \
    }

DEFINE_STEP(first, 16)
DEFINE_STEP(second, 48)
DEFINE_STEP(third, 96)
DEFINE_STEP(fourth, 160)

void *call_along(uint64_t path, unsigned depth, void *(*leaf)(void *), void *argument)
{
    return steps[path % 4](path / 4, depth, leaf, argument);
}
