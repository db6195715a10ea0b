/* Registers and signal frames on aarch64. See arch.h. */
#pragma once

#include "alloc/base/base.h"

#include <signal.h>
#include <sys/auxv.h>
#include <ucontext.h>

enum { REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTER_COUNT = 32 };

/* x19 to x30, and sp. */
#define PRESERVED_REGISTERS 0xfff80000u
/* mov x8, #SYS_rt_sigreturn; svc #0 */
#define SIGNAL_RETURN_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4"
#define SIGNAL_PC_OFFSET (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pc))
/* blr x3; ldp x29, x30, [sp], 16 */
#define TRAMPOLINE_CODE "\x60\x00\x3f\xd6\xfd\x7b\xc1\xa8"
enum {
    TRAMPOLINE_CALL_SIZE = 4,
    TRAMPOLINE_SAVES_FP = true,
    FRAME_POINTER_IS_AT_FRAME_TOP = false
};
/* Where C returns to Go's asmcgocall: mov x9, x0; ldr x28, [sp] */
#define GO_SWITCH_CODE "\xe9\x03\x00\xaa\xfc\x03\x40\xf9"

FAST_PATH uintptr_t read_registers(uintptr_t (*values)[REGISTER_COUNT])
{
    uintptr_t pc;
    __asm__ volatile("stp x19, x20, [%2, 19*8]\n\t"
                     "stp x21, x22, [%2, 21*8]\n\t"
                     "stp x23, x24, [%2, 23*8]\n\t"
                     "stp x25, x26, [%2, 25*8]\n\t"
                     "stp x27, x28, [%2, 27*8]\n\t"
                     "stp x29, x30, [%2, 29*8]\n\t"
                     "mov %0, sp\n\t"
                     "str %0, [%2, 31*8]\n\t"
                     "adr %0, .\n\t"
                     : "=&r"(pc), "+m"(*values)
                     : "r"(values));
    return pc;
}

FAST_PATH uintptr_t read_stack_registers(uintptr_t *sp, uintptr_t *fp)
{
    uintptr_t pc;
    __asm__ volatile("mov %2, x29\n\t"
                     "mov %1, sp\n\t"
                     "adr %0, .\n\t"
                     : "=r"(pc), "=r"(*sp), "=r"(*fp));
    return pc;
}

static inline uintptr_t strip_code_address(uintptr_t address)
{
    /* xpaclri, which does nothing on a processor without pointer authentication. */
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
}

static inline bool read_constant_register(uint64_t number, uintptr_t *value)
{
    /* SVE's vector length in words, by which a frame that holds vectors gives its size. */
    enum { REGISTER_VG = 46 };
    if (number != REGISTER_VG || !(getauxval(AT_HWCAP) & HWCAP_SVE))
        return false;
    register uintptr_t length __asm__("x0");
    __asm__ volatile(".inst 0x04e0e3e0" : "=r"(length)); /* cntd x0, for any assembler */
    *value = length;
    return true;
}

static inline size_t signal_register_offset(unsigned number)
{
    /* The stack pointer follows x30. */
    return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}
