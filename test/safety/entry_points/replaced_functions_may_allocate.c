/* A tracer or a time faker replaces libc's functions with ones that allocate under a lock. glibc's
 * malloc never calls them, so this is safe. */
#include "alloc/base/kernel.h"
#include "test/safety/support.h"

static _Thread_local bool is_tracing;

static long traced(long number, const long arguments[6])
{
    CHECK(!is_tracing);
    is_tracing = true;
    free(must_malloc(3 * MIB));
    is_tracing = false;
    long result = enter_kernel(number, arguments);
    errno = result < 0 ? (int)-result : errno;
    return result < 0 ? -1 : result;
}

#define TRACED(name, ...) traced(SYS_##name, (const long[6]){ __VA_ARGS__ })

int clock_gettime(clockid_t clock, struct timespec *time)
{
    return (int)TRACED(clock_gettime, clock, (long)time);
}

void *mmap(void *start, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    return (void *)TRACED(mmap, (long)start, (long)size, protection, flags, descriptor, offset);
}

int munmap(void *start, size_t size)
{
    return (int)TRACED(munmap, (long)start, (long)size);
}

int madvise(void *start, size_t size, int advice)
{
    return (int)TRACED(madvise, (long)start, (long)size, advice);
}

long syscall(long number, ...)
{
    va_list rest;
    long arguments[6];
    va_start(rest, number);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);
    return traced(number, arguments);
}

static void allocate_as_the_tracer(void)
{
    is_tracing = true;
    churn();
    for (size_t size = MIB; size <= 256 * MIB; size *= 2)
        free(realloc(must_malloc(size), 2 * size));
    malloc_trim(0);
    is_tracing = false;
}

SCENARIO(malloc_calls_none_of_them)
{
    allocate_as_the_tracer();
    run_in_thread(allocate_as_the_tracer);
}
