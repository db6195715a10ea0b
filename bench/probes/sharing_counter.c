/* Stands in for ThreadSanitizer's runtime under a library that was compiled for it, and counts what
 * would limit that library on many cores. At exit it prints, for each 1,000 calls of the library,
 * the locks taken and the shared lines written. A line is shared once two threads have written it,
 * and counts once in a call. So neither figure depends on how few threads really run at one time.
 */
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { LINE_SHIFT = 6, TABLE_BITS = 22, SHARED = -1, MOST_LINES_IN_CALL = 256 };

static struct line {
    _Atomic uintptr_t number;
    _Atomic int writer;
} lines[1 << TABLE_BITS];
static _Atomic long calls, locks, shared_writes;
static _Atomic int threads;

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    int thread, depth;
    bool is_asking;
    size_t written_count;
    const struct line *written[MOST_LINES_IN_CALL];
} own;

static struct line *line_at(const volatile void *address)
{
    uintptr_t number = (uintptr_t)address >> LINE_SHIFT;
    for (size_t slot = number * 0x9e3779b97f4a7c15 >> (64 - TABLE_BITS);; slot++) {
        struct line *line = &lines[slot % (1 << TABLE_BITS)];
        uintptr_t found = 0;
        if (atomic_compare_exchange_strong(&line->number, &found, number) || found == number)
            return line;
    }
}

/* A chunk that changes threads moves its lines under any allocator. */
static bool is_in_chunk(const volatile void *address)
{
    own.is_asking = true;
    bool answer = malloc_usable_size((void *)address) != 0;
    own.is_asking = false;
    return answer;
}

static void note_write(const volatile void *address)
{
    if (own.is_asking || is_in_chunk(address))
        return;
    if (own.thread == 0)
        own.thread = ++threads;
    struct line *line = line_at(address);
    int writer = 0;
    if (atomic_compare_exchange_strong(&line->writer, &writer, own.thread) || writer == own.thread)
        return;
    line->writer = SHARED;
    for (size_t i = 0; i < own.written_count; i++) {
        if (own.written[i] == line)
            return;
    }
    if (own.written_count < MOST_LINES_IN_CALL)
        own.written[own.written_count++] = line;
    shared_writes++;
}

__attribute__((destructor)) static void print_counts(void)
{
    double thousands = (double)calls / 1000;
    printf("%f %f\n", (double)locks / thousands, (double)shared_writes / thousands);
}

#define HOOK(result, name, ...)                               \
    result hook_##name(__VA_ARGS__) __asm__("__tsan_" #name); \
    result hook_##name(__VA_ARGS__)

HOOK(void, init, void)
{
}

HOOK(void, func_entry, void)
{
    if (own.depth++ == 0) {
        calls++;
        own.written_count = 0;
    }
}

HOOK(void, func_exit, void)
{
    own.depth--;
}

HOOK(void, atomic_thread_fence, void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

HOOK(void, atomic_signal_fence, void)
{
}

#define PLAIN(size)                           \
    HOOK(void, read##size, void)              \
    {                                         \
    }                                         \
    HOOK(void, write##size, const void *word) \
    {                                         \
        note_write(word);                     \
    }
PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)
PLAIN(_range)

#define CHANGE(bits, name)                                                    \
    HOOK(uint##bits##_t, atomic##bits##_##name, _Atomic uint##bits##_t *word, \
         uint##bits##_t value)                                                \
    {                                                                         \
        note_write(word);                                                     \
        return atomic_##name(word, value);                                    \
    }
/* Each taking of a lock begins with a try to change its 32 bits from 0 to 1. */
#define COMPARE(bits, strength)                                                         \
    HOOK(int, atomic##bits##_compare_exchange_##strength, _Atomic uint##bits##_t *word, \
         uint##bits##_t *expected, uint##bits##_t value)                                \
    {                                                                                   \
        note_write(word);                                                               \
        locks += (bits) == 32 && *expected == 0 && value == 1;                          \
        return atomic_compare_exchange_strong(word, expected, value);                   \
    }
#define ATOMIC(bits)                                                                     \
    HOOK(uint##bits##_t, atomic##bits##_load, _Atomic uint##bits##_t *word)              \
    {                                                                                    \
        return *word;                                                                    \
    }                                                                                    \
    HOOK(void, atomic##bits##_store, _Atomic uint##bits##_t *word, uint##bits##_t value) \
    {                                                                                    \
        note_write(word);                                                                \
        *word = value;                                                                   \
    }                                                                                    \
    CHANGE(bits, exchange)                                                               \
    CHANGE(bits, fetch_add)                                                              \
    CHANGE(bits, fetch_sub)                                                              \
    CHANGE(bits, fetch_or)                                                               \
    CHANGE(bits, fetch_and)                                                              \
    COMPARE(bits, strong)                                                                \
    COMPARE(bits, weak)
ATOMIC(8)
ATOMIC(16)
ATOMIC(32)
ATOMIC(64)
