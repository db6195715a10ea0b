/* The few macros and bit operations that every layer uses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define CACHE_LINE 64
/* Processors fetch lines in aligned pairs, so what two threads write is kept this far apart. */
#define LINE_PAIR (2 * CACHE_LINE)
#define SMALLEST_PAGE (4 * KIB)
/* Segments are cut up in units. Slabs and large chunks are made of whole ones, and start on one. */
#define UNIT_SHIFT 14
#define UNIT_SIZE ((size_t)1 << UNIT_SHIFT)
#define NANOSECONDS_PER_SECOND 1000000000
#define NANOSECONDS_PER_MILLISECOND 1000000

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
/* Keeps gcc from deriving the variable again at each use. */
#define COMPUTE_ONCE(variable) __asm__("" : "+r"(variable))
/* Keeps a pointer in a register or on the stack up to here, where a scan for leaks finds it. */
#define KEEP_IN_SIGHT(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define FAST_PATH static inline __attribute__((always_inline))
#define SLOW_PATH __attribute__((noinline))
/* The linker sorts by alignment, so this packs all the small variables into a few pages. */
#define SPARSE_TABLE _Alignas(4096)
#define EXPORTED __attribute__((visibility("default")))
/* Lets position-independent code reach a variable without the global offset table. */
#define INTERNAL __attribute__((visibility("hidden")))
/* The other models call __tls_get_addr, which may call malloc. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Relaxed access, for a field that orders nothing else: one with a single writer or a lock, which
 * other threads merely glance at. Each ACQUIRE and RELEASE says what it pairs with. */
#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)
#define LOAD_ACQUIRE(field) atomic_load_explicit(&(field), memory_order_acquire)
#define STORE_RELEASE(field, value) atomic_store_explicit(&(field), value, memory_order_release)
/* Reads an atomic field that no other thread can be writing. Unlike LOAD, the compiler can fold it
 * into the instruction that uses it. */
#define PEEK(field) (*(const __typeof__((void)0, (field)) *)&(field))

/* A word that a fast path reads, on a cache line that no frequent write shares. */
struct quiet_word {
    _Alignas(CACHE_LINE) _Atomic uint64_t value;
};

/* `alignment` is a power of two. */
static inline size_t align_up(size_t value, size_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline size_t align_down(size_t value, size_t alignment)
{
    return value & ~(alignment - 1);
}

/* An overflow gives a size that no allocation can meet. */
static inline size_t saturating_product(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

static inline bool is_power_of_two(size_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

/* Both need a word that is not 0. */
static inline unsigned lowest_bit(uint64_t word)
{
    return (unsigned)__builtin_ctzll(word);
}

static inline unsigned highest_bit(uint64_t word)
{
    return 63 - (unsigned)__builtin_clzll(word);
}

/* Written out because baseline x86-64 has no instruction for it, and the builtin becomes a call. */
static inline unsigned count_bits(uint64_t word)
{
    word -= (word >> 1) & 0x5555555555555555;
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
    return (unsigned)((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56);
}

/* Spreads a key over the high bits of the result: 2^64 divided by the golden ratio. */
static inline uint64_t hash_word(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15;
}
