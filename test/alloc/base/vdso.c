/* Poses as a vDSO whose clock stands at 7 seconds. */
#include "alloc/base/kernel.h"

int stopped_clock(clockid_t clock, struct timespec *time) __asm__(VDSO_CLOCK_NAME);

int stopped_clock(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){ .tv_sec = 7 };
    return 0;
}
