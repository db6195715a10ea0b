/* How aarch64 enters the kernel. */
#pragma once

#define VDSO_CLOCK_NAME "__kernel_clock_gettime"

static inline long enter_kernel(long number, const long arguments[6])
{
    long result;
    __asm__ volatile("mov x8, %1\n"
                     "ldp x0, x1, [%2]\n"
                     "ldp x2, x3, [%2, 16]\n"
                     "ldp x4, x5, [%2, 32]\n"
                     "svc 0\n"
                     "mov %0, x0"
                     : "=r"(result)
                     : "r"(number), "r"(arguments)
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "memory");
    return result;
}

static inline void prefetch_to_write(const void *address)
{
    __builtin_prefetch(address, 1);
}

/* Zeroes the register that holds the value. */
static inline void forget_word(uint64_t value)
{
    __asm__ volatile("mov %0, xzr" : "+r"(value) : : "memory");
}
