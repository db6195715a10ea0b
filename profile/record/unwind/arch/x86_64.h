/* Registers and signal frames on x86-64. See arch.h. */
#pragma once

#include "alloc/base/base.h"

#include <ucontext.h>

enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17 };

/* rbx, rbp, rsp and r12 to r15. */
#define PRESERVED_REGISTERS 0xf0c8u
/* mov $SYS_rt_sigreturn, %rax; syscall */
#define SIGNAL_RETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define SIGNAL_PC_OFFSET offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP])
/* call *%rcx; add $8, %rsp; ret */
#define TRAMPOLINE_CODE "\xff\xd1\x48\x83\xc4\x08\xc3"
enum {
    TRAMPOLINE_CALL_SIZE = 2,
    TRAMPOLINE_SAVES_FP = false,
    FRAME_POINTER_IS_AT_FRAME_TOP = true
};

FAST_PATH uintptr_t read_registers(uintptr_t (*values)[REGISTER_COUNT])
{
    uintptr_t pc;
    __asm__ volatile("mov %%rbx, 3*8(%2)\n\t"
                     "mov %%rbp, 6*8(%2)\n\t"
                     "mov %%rsp, 7*8(%2)\n\t"
                     "mov %%r12, 12*8(%2)\n\t"
                     "mov %%r13, 13*8(%2)\n\t"
                     "mov %%r14, 14*8(%2)\n\t"
                     "mov %%r15, 15*8(%2)\n\t"
                     "lea -1(%%rip), %0\n\t"
                     : "=r"(pc), "+m"(*values)
                     : "r"(values));
    return pc;
}

FAST_PATH uintptr_t read_stack_registers(uintptr_t *sp, uintptr_t *fp)
{
    uintptr_t pc;
    __asm__ volatile("mov %%rbp, %2\n\t"
                     "mov %%rsp, %1\n\t"
                     "lea -1(%%rip), %0\n\t"
                     : "=a"(pc), "=c"(*sp), "=d"(*fp));
    return pc;
}

static inline uintptr_t strip_code_address(uintptr_t address)
{
    return address;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): aarch64's writes to it */
static inline bool read_constant_register(uint64_t number, uintptr_t *value)
{
    (void)number, (void)value;
    return false;
}

static inline size_t signal_register_offset(unsigned number)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    return offsetof(ucontext_t, uc_mcontext.gregs) + places[number] * sizeof(greg_t);
}
