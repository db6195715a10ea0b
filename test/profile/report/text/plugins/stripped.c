/* A library that is built without symbols, so its static function has no name. */
#include <stdlib.h>

void *volatile plugin_block;
void plugin_allocate(size_t size);

__attribute__((noinline)) static void nameless(size_t size)
{
    plugin_block = malloc(size);
}

void plugin_allocate(size_t size)
{
    nameless(size);
    __asm__ volatile(""); /* no tail call */
}
