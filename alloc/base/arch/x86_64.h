/* How x86-64 enters the kernel. */
#pragma once

#define VDSO_CLOCK_NAME "__vdso_clock_gettime"

static inline long enter_kernel(long number, const long arguments[6])
{
    /* Not register variables, which a sanitizer's calls would overwrite. */
    __asm__ volatile("mov 24(%[arguments]), %%r10\n"
                     "mov 32(%[arguments]), %%r8\n"
                     "mov 40(%[arguments]), %%r9\n"
                     "syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]),
                       "d"(arguments[2]), [arguments] "r"(arguments)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    return number;
}

/* __builtin_prefetch gives this only with a flag, and otherwise leaves the line shared. */
static inline void prefetch_to_write(const void *address)
{
    __asm__("prefetchw (%0)" : : "r"(address));
}

/* Zeroes the register that holds the value. */
static inline void forget_word(uint64_t value)
{
    __asm__ volatile("xor %k0, %k0" : "+r"(value) : : "cc", "memory");
}
