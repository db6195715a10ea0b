/* Picks the file that describes this processor's registers and signal frames. Both give:
 *
 *   REGISTER_*              DWARF's numbers
 *   SIGNAL_RETURN_CODE      the instructions that a signal handler returns to
 *   TRAMPOLINE_CODE         the end of Python's perf trampoline, from its call on
 *   read_registers          stores the caller's preserved registers, and returns where it did so
 *   read_stack_registers    the same, for the stack and frame pointers alone
 *   read_constant_register  one beyond REGISTER_COUNT that is the same in every frame, if any
 *   strip_code_address      removes pointer authentication
 *   signal_register_offset  where the kernel saved a register, from that code's stack pointer
 *   SIGNAL_PC_OFFSET        likewise, the interrupted instruction */
#pragma once

#if defined(__x86_64__)
#include "profile/record/unwind/arch/x86_64.h"
#elif defined(__aarch64__)
#include "profile/record/unwind/arch/aarch64.h"
#else
#error "profalloc supports x86-64 and aarch64"
#endif

/* A function that is waiting for a call to return, as the unwinder has recovered it. */

struct frame_state {
    uintptr_t pc;
    uintptr_t registers[REGISTER_COUNT]; /* 0 unless calls preserve it */
};
