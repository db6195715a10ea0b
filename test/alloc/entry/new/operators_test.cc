// Every form of new allocates from our heap and is blamed on its caller; every delete frees.
#include <new>

#include "profalloc.h"
#include "test/support/support.h"

namespace
{

constexpr std::align_val_t wide{ 4096 };
using std::nothrow;

// Frame #1 of an allocation is this address only if frame #0 is the function that called new.
void *return_address;

struct Pair {
    std::size_t alignment;
    void *(*allocate)(std::size_t size);
    void (*release)(void *chunk, std::size_t size);
};

#define PAIR(alignment, allocation, release)                                      \
    Pair                                                                          \
    {                                                                             \
        alignment,                                                                \
            [](std::size_t size) {                                                \
                void *chunk = allocation;                                         \
                *(void *volatile *)&return_address = __builtin_return_address(0); \
                return chunk;                                                     \
            },                                                                    \
            [](void *chunk, std::size_t size) { release; }                        \
    }

const volatile Pair pairs[] = {
    PAIR(8, operator new(size), operator delete(chunk)),
    PAIR(8, operator new(size), operator delete(chunk, size)),
    PAIR(8, operator new(size, nothrow), operator delete(chunk, nothrow)),
    PAIR(8, operator new[](size), operator delete[](chunk)),
    PAIR(8, operator new[](size), operator delete[](chunk, size)),
    PAIR(8, operator new[](size, nothrow), operator delete[](chunk, nothrow)),
    PAIR(4096, operator new(size, wide), operator delete(chunk, wide)),
    PAIR(4096, operator new(size, wide), operator delete(chunk, size, wide)),
    PAIR(4096, operator new(size, wide, nothrow), operator delete(chunk, wide, nothrow)),
    PAIR(4096, operator new[](size, wide), operator delete[](chunk, wide)),
    PAIR(4096, operator new[](size, wide), operator delete[](chunk, size, wide)),
    PAIR(4096, operator new[](size, wide, nothrow), operator delete[](chunk, wide, nothrow)),
};

const std::size_t sizes[] = { 0, 1, 100, 70000, 5000000 };

profalloc_chunk describe(const void *address)
{
    profalloc_chunk chunk = {};
    profalloc_describe(address, &chunk, sizeof chunk);
    return chunk;
}

void every_pair_allocates_aligned_memory_and_frees_it(void **)
{
    for (const volatile Pair &pair : pairs) {
        for (std::size_t size : sizes) {
            void *address = pair.allocate(size);
            assert_true(describe(address).is_live);
            assert_int_equal(describe(address).requested_size, size);
            assert_int_equal(reinterpret_cast<uintptr_t>(address) % pair.alignment, 0);
            pair.release(address, size);
            assert_false(describe(address).is_live);
            pair.release(nullptr, size);
        }
    }
}

void the_first_frame_is_the_caller_of_new(void **)
{
    for (const volatile Pair &pair : pairs) {
        for (std::size_t size : sizes) {
            void *address = pair.allocate(size);
            void *frames[2] = {};
            profalloc_get_stack(describe(address).stack_id, frames, 2);
            assert_ptr_equal(frames[1], return_address);
            pair.release(address, size);
        }
    }
}

} // namespace

int main()
{
    profalloc_set_sample_rate(1);
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_allocates_aligned_memory_and_frees_it),
        cmocka_unit_test(the_first_frame_is_the_caller_of_new),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
