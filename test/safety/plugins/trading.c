/* Uses each of libc's allocation functions, from its constructor on. */
#include "test/safety/plugins/trading.h"

#include "alloc/entry/libc_names.h"

#include <stdlib.h>
#include <string.h>

/* Only programs that were linked before glibc 2.26 have it. */
#ifdef __x86_64__
__asm__(".symver old_cfree, cfree@GLIBC_2.2.5");
#else
__asm__(".symver old_cfree, cfree@GLIBC_2.17");
#endif
void old_cfree(void *block);

__attribute__((constructor, destructor)) static void trade_with_libc(void)
{
    free(strdup("libc allocates this"));
}

static void *make(int way)
{
    void *block = NULL;
    switch (way) {
    case 0:
        return malloc(TRADED_SIZE);
    case 1:
        return calloc(TRADED_SIZE, 1);
    case 2:
        return realloc(strdup("small"), TRADED_SIZE);
    case 3:
        return reallocarray(NULL, TRADED_SIZE, 1);
    case 4:
        return memalign(64, TRADED_SIZE);
    case 5:
        return aligned_alloc(8, TRADED_SIZE);
    case 6:
        return posix_memalign(&block, 64, TRADED_SIZE) == 0 ? block : NULL;
    case 7:
        return valloc(TRADED_SIZE);
    case 8:
        return pvalloc(TRADED_SIZE);
    case 9:
        return __libc_malloc(TRADED_SIZE);
    case 10:
        return __libc_calloc(TRADED_SIZE, 1);
    case 11:
        return __libc_realloc(strdup("small"), TRADED_SIZE);
    case 12:
        return __libc_memalign(48, TRADED_SIZE);
    case 13:
        return __libc_valloc(TRADED_SIZE);
    case 14:
        return __libc_pvalloc(TRADED_SIZE);
    default:
        return NULL;
    }
}

static void drop(void *block, int way)
{
    void (*const ways[])(void *) = { __libc_free, old_cfree };
    if (way % 3 == 2)
        free(realloc(block, (size_t)10 * TRADED_SIZE));
    else
        ways[way % 3](block);
}

static size_t measure(void *block)
{
    return malloc_usable_size(block);
}

const struct trader trader = { make, drop, measure };
