/* ThreadSanitizer must see memory being unmapped, or it finds races between its successive users.
 */
#include "alloc/base/kernel.h"
#include "test/support/support.h"

#ifdef __SANITIZE_THREAD__
#include <errno.h>
#include <sys/mman.h>

/* The plain names are the library's wrappers, which must not see its own mappings. */
__typeof__(mmap) sanitizer_mmap __asm__("__interceptor_mmap");
__typeof__(munmap) sanitizer_munmap __asm__("__interceptor_munmap");

long enter_kernel_visibly(long number, const long arguments[6])
{
    if (number != SYS_mmap && number != SYS_munmap)
        return enter_kernel(number, arguments);
    int errno_before = errno;
    void *start = (void *)arguments[0];
    size_t size = (size_t)arguments[1];
    long result = number == SYS_munmap ? sanitizer_munmap(start, size)
                                       : (long)sanitizer_mmap(start, size, (int)arguments[2],
                                                              (int)arguments[3], -1, 0);
    result = result == -1 ? -errno : result;
    errno = errno_before;
    return result;
}

__attribute__((weak)) long pfa_system_call(long number, const long arguments[6])
{
    return enter_kernel_visibly(number, arguments);
}
#else
long enter_kernel_visibly(long number, const long arguments[6])
{
    return enter_kernel(number, arguments);
}
#endif
