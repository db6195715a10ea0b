// A program with a heap of its own, which has only the functions that glibc's manual asks for. The
// others that it calls must use that heap too.
#include "test/safety/support.h"

#include <atomic>
#include <cstdint>
#include <new>

extern "C" {
__attribute__((weak)) void free_sized(void *block, size_t size) noexcept;
__attribute__((weak)) void free_aligned_sized(void *block, size_t alignment, size_t size) noexcept;
__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *rallocx(void *block, size_t size, int flags);
__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);
}

namespace
{

alignas(4096) char heap[16 << 20];
std::atomic<size_t> used, frees;

bool is_own(const void *block)
{
    return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(heap) < sizeof heap;
}

size_t &size_of(void *block)
{
    CHECK(is_own(block));
    return static_cast<size_t *>(opaque(block))[-1];
}

// Never reuses a byte, so every block starts as zeros.
void *take(size_t size, size_t alignment)
{
    if (size > sizeof heap / 2)
        return nullptr;
    size_t start = (used.fetch_add(size + 2 * alignment) / alignment + 2) * alignment;
    CHECK(start + size <= sizeof heap);
    size_of(heap + start) = size;
    return heap + start;
}

} // namespace

void *malloc(size_t size) noexcept
{
    return take(size, 16);
}

void *calloc(size_t count, size_t size) noexcept
{
    return take(count * size, 16);
}

void *aligned_alloc(size_t alignment, size_t size) noexcept
{
    return take(size, alignment);
}

void free(void *block) noexcept
{
    CHECK(!block || is_own(block));
    frees++;
}

void *realloc(void *block, size_t size) noexcept
{
    void *moved = take(size, 16);
    if (moved && block)
        memcpy(moved, block, size < size_of(block) ? size : size_of(block));
    return moved;
}

SCENARIO(c_functions_that_it_lacks_use_its_heap)
{
    char *text = static_cast<char *>(reallocarray(strdup("kept"), 9, 99));
    CHECK(is_own(text) && strcmp(text, "kept") == 0);
    CHECK(is_own(reallocarray(nullptr, 9, 99)));
    volatile size_t most = SIZE_MAX;
    CHECK(!reallocarray(nullptr, most, 2) && errno == ENOMEM);
    size_t before = frees;
    free_sized(malloc(9), 9);
    free_aligned_sized(aligned_alloc(64, 64), 64, 64);
    CHECK(frees == before + 2);
}

SCENARIO(jemallocs_functions_use_its_heap)
{
    enum { ZEROED = 0x40 };
    char *text = static_cast<char *>(rallocx(strdup("kept"), 99, 0));
    CHECK(is_own(text) && is_own(mallocx(9, ZEROED)));
    // This heap does not tell how many bytes there are to keep.
    CHECK(!rallocx(text, 999, ZEROED) && strcmp(text, "kept") == 0);
    size_t before = frees;
    sdallocx(text, 99, 0);
    CHECK(frees == before + 1);
}

SCENARIO(operators_use_its_heap)
{
    constexpr std::align_val_t wide{ 256 };
    void *blocks[] = { operator new(9),
                       operator new[](9),
                       operator new(9, std::nothrow),
                       operator new[](9, std::nothrow),
                       operator new(9, wide),
                       operator new[](9, wide, std::nothrow) };
    for (void *block : blocks)
        CHECK(is_own(block));
    CHECK(reinterpret_cast<uintptr_t>(opaque(blocks[4])) % 256 == 0);
    size_t before = frees;
    operator delete(blocks[0]);
    operator delete[](blocks[1], 9);
    operator delete(blocks[2], 9);
    operator delete[](blocks[3]);
    operator delete(blocks[4], wide);
    operator delete[](blocks[5], 9, wide);
    CHECK(frees == before + 6);
    try {
        opaque(operator new(sizeof heap));
        fail("new took what the program's malloc refused");
    } catch (const std::bad_alloc &) {
    }
}
