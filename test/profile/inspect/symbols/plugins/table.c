/* Allocates through an exported, a static and an inlined function. The tests know its lines. */
#include <stdlib.h>

#ifndef LOADER
#define LOADER load_table
#endif

void *plugin_allocate(size_t size);
void *__plugin_allocate(size_t size) __attribute__((alias("plugin_allocate")));
void *export_before(void);

static void *volatile kept;

static inline __attribute__((always_inline)) void grow(size_t size)
{
    kept = malloc(size);
}

/* The nearest export below the static function, and so the tempting wrong name for it. */
void *export_before(void)
{
    return kept;
}

static __attribute__((noinline)) void LOADER(size_t size)
{
    grow(size);
    __asm__ volatile("");
}

void *plugin_allocate(size_t size)
{
    LOADER(size);
    return kept;
}
