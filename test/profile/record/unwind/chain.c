/* Functions with different shapes of frame, which call each other. */
#include "test/profile/record/unwind/chain.h"

#include "alloc/base/base.h"

#include <stdlib.h>

/* Keeps a local on the stack, and the call before it from becoming a jump. */
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

typedef void link_function(const struct chain *chain, unsigned length);
static link_function *next_link(const struct chain *chain, unsigned length);

static void plain(const struct chain *chain, unsigned length)
{
    next_link(chain, length)(chain, length - 1);
    USE(chain);
}

static void larger_than_a_page(const struct chain *chain, unsigned length)
{
    char buffer[5000];
    next_link(chain, length)(chain, length - 1);
    USE(buffer);
}

static void with_alloca(const struct chain *chain, unsigned length)
{
    void *buffer = __builtin_alloca(chain->alloca_size + 1);
    next_link(chain, length)(chain, length - 1);
    USE(buffer);
}

static void aligned(const struct chain *chain, unsigned length)
{
    _Alignas(128) char buffer[128];
    next_link(chain, length)(chain, length - 1);
    USE(buffer);
}

/* On x86-64, gcc describes this frame by expressions. */
static void aligned_with_alloca(const struct chain *chain, unsigned length)
{
    _Alignas(64) char buffer[64];
    void *more = __builtin_alloca(chain->alloca_size + 1);
    next_link(chain, length)(chain, length - 1);
    USE(buffer);
    USE(more);
}

static void using_every_register(const struct chain *chain, unsigned length)
{
    volatile uintptr_t source = length;
    uintptr_t a = source, b = source, c = source, d = source, e = source, f = source;
    next_link(chain, length)(chain, length - 1);
    __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
}

struct suspended {
    const struct chain *chain;
    unsigned length;
};

static int resume(const void *a, const void *b)
{
    const struct suspended *suspended = a;
    plain(suspended->chain, suspended->length);
    return a == b;
}

static void through_libc(const struct chain *chain, unsigned length)
{
    struct suspended pair[] = { { chain, length }, { chain, length } };
    qsort(pair, COUNT_OF(pair), sizeof *pair, resume);
}

static void last(const struct chain *chain, unsigned length)
{
    chain->at_end(__builtin_return_address(0), chain->context);
    USE(chain);
}

static link_function *next_link(const struct chain *chain, unsigned length)
{
    static link_function *const links[] = {
        plain,        larger_than_a_page,   with_alloca, aligned, aligned_with_alloca,
        through_libc, using_every_register,
    };
    uint64_t mixed = hash_word(chain->shapes + length);
    return length == 0 ? last : links[(hash_word(mixed ^ mixed >> 32) >> 32) % COUNT_OF(links)];
}

void run_chain(const struct chain *chain, unsigned length)
{
    plain(chain, length);
}
