/* A malloc that wraps the next one, as tracing tools do. */
#include <dlfcn.h>
#include <stdlib.h>

size_t wrapped_calls;

void *malloc(size_t size)
{
    static void *(*next)(size_t);
    if (!next)
        next = (void *(*)(size_t))dlsym(RTLD_NEXT, "malloc");
    wrapped_calls++;
    return next(size);
}
