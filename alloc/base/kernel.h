/* Reaches the kernel without libc. Tracers and time fakers replace libc's functions with ones that
 * allocate, which would deadlock inside malloc. Nothing here touches errno. */
#pragma once

#include "alloc/base/base.h"

#include <sys/syscall.h>
#include <time.h>

#ifdef __x86_64__
#include "alloc/base/arch/x86_64.h"
#else
#include "alloc/base/arch/aarch64.h"
#endif

/* Returns the result, or minus an errno. Tests replace it to make calls fail. */
long pfa_system_call(long number, const long arguments[6]);
#define SYSTEM_CALL(name, ...) pfa_system_call(SYS_##name, (const long[6]){ __VA_ARGS__ })

/* Nanoseconds. The coarse clocks are cheaper, and move every few milliseconds. */
uint64_t pfa_read_clock(clockid_t clock);
