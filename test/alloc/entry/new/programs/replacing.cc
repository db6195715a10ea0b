// Replaces some operators, then calls every form and prints which replacement each one reached.
#include <cstdio>
#include <cstdlib>
#include <new>

namespace
{

constexpr std::size_t size = 256;
constexpr std::size_t refused_size = 512;
constexpr std::align_val_t wide{ size };

void *supply(const char *name, std::size_t bytes)
{
    std::printf(" %s", name);
    if (bytes == refused_size)
        throw std::bad_alloc();
    return std::aligned_alloc(static_cast<std::size_t>(wide), bytes);
}

void take_back(const char *name, void *chunk)
{
    std::printf(" %s", name);
    std::free(chunk);
}

} // namespace

// Leaving the sized forms unreplaced is the point.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsized-deallocation"
#endif

#ifdef REPLACE_ARRAYS
#define NEW new[]
#define DELETE delete[]
#else
#define NEW new
#define DELETE delete
#endif

__attribute__((noinline)) void *operator NEW(std::size_t bytes)
{
    return supply("own-new", bytes);
}

__attribute__((noinline)) void *operator NEW(std::size_t bytes, std::align_val_t)
{
    return supply("own-aligned-new", bytes);
}

__attribute__((noinline)) void operator DELETE(void *chunk) noexcept
{
    take_back("own-delete", chunk);
}

__attribute__((noinline)) void operator DELETE(void *chunk, std::align_val_t) noexcept
{
    take_back("own-aligned-delete", chunk);
}

#define SHOW(expression) (std::printf("\n%s:", #expression), expression)

int main() // NOLINT(bugprone-exception-escape): that fails the test
{
    using std::nothrow;
    SHOW(operator delete(operator new(size)));
    SHOW(operator delete(operator new(size), size));
    SHOW(operator delete(operator new(size, nothrow), nothrow));
    SHOW(operator delete(operator new(refused_size, nothrow)));
    SHOW(operator delete[](operator new[](size)));
    SHOW(operator delete[](operator new[](size), size));
    SHOW(operator delete[](operator new[](size, nothrow), nothrow));
    SHOW(operator delete[](operator new[](refused_size, nothrow)));
    SHOW(operator delete(operator new(size, wide), wide));
    SHOW(operator delete(operator new(size, wide), size, wide));
    SHOW(operator delete(operator new(size, wide, nothrow), wide, nothrow));
    SHOW(operator delete(operator new(refused_size, wide, nothrow), wide));
    SHOW(operator delete[](operator new[](size, wide), wide));
    SHOW(operator delete[](operator new[](size, wide), size, wide));
    SHOW(operator delete[](operator new[](size, wide, nothrow), wide, nothrow));
    SHOW(operator delete[](operator new[](refused_size, wide, nothrow), wide));
    return 0;
}
