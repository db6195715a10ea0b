/* Calls malloc from an inlined C++ function to which gcc gives no mangled name. */
#include <cstdlib>

static void *volatile kept;

static inline __attribute__((always_inline)) void reserve(std::size_t size)
{
    kept = std::malloc(size);
}

extern "C" void *plugin_allocate(std::size_t size)
{
    kept = nullptr;
    reserve(size + (kept != nullptr));
    return kept;
}
