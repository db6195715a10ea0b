/* A library that allocates while it is loaded, used and unloaded. */
#include <stdlib.h>

void *plugin_allocate(size_t size);

/* Too large for static thread-local storage, so the loader allocates it on first use. */
static _Thread_local volatile char per_thread[100000];
static void *held;

void *plugin_allocate(size_t size)
{
    void *block = malloc(size);
    per_thread[0]++;
    return block;
}

__attribute__((constructor)) static void load(void)
{
    held = plugin_allocate(sizeof per_thread);
}

__attribute__((destructor)) static void unload(void)
{
    free(realloc(held, 10 * sizeof per_thread));
}
