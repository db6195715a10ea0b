/* Poses as the vDSO, with clocks that run 20 times too slowly. The library's time limits then
 * outlast any delay that a busy machine causes. */
#include "alloc/base/kernel.h"

#include <elf.h>

enum { SLOWDOWN = 20 };

extern INTERNAL const Elf64_Ehdr __ehdr_start;
unsigned long __getauxval(unsigned long type);
unsigned long getauxval(unsigned long type);
int read_slow_clock(clockid_t clock, struct timespec *time) __asm__(VDSO_CLOCK_NAME);

int read_slow_clock(clockid_t clock, struct timespec *time)
{
    long result = enter_kernel(SYS_clock_gettime, (const long[6]){ clock, (long)time });
    long slow = (time->tv_sec * NANOSECONDS_PER_SECOND + time->tv_nsec) / SLOWDOWN;
    *time = (struct timespec){ slow / NANOSECONDS_PER_SECOND, slow % NANOSECONDS_PER_SECOND };
    return (int)result;
}

unsigned long getauxval(unsigned long type)
{
    return type == AT_SYSINFO_EHDR ? (uintptr_t)&__ehdr_start : __getauxval(type);
}
