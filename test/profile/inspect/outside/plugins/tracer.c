/* A tracer that is preloaded after the library. It allocates, and before munmap returns it maps the
 * freed addresses again, as another thread might. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noinline)) void map_again(void *start, size_t size);

void map_again(void *start, size_t size)
{
    kept = mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

int munmap(void *start, size_t size)
{
    kept = malloc(size);
    int outcome = (int)syscall(SYS_munmap, start, size);
    map_again(start, size);
    return outcome;
}
