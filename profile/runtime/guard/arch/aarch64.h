/* What a fault's context says on aarch64, and how to change stacks. */
#pragma once

#include "alloc/base/profiler_hooks.h"

#include <ucontext.h>

/* pfa_call_on_stack(argument, function, top). The frame pointer leads an unwinder back. */
#define CALL_ON_STACK_CODE        \
    "hint 34\n" /* bti c */       \
    "stp x29, x30, [sp, -16]!\n"  \
    ".cfi_def_cfa_offset 16\n"    \
    ".cfi_offset x29, -16\n"      \
    ".cfi_offset x30, -8\n"       \
    "mov x29, sp\n"               \
    ".cfi_def_cfa_register x29\n" \
    "mov sp, x2\n"                \
    "blr x1\n"                    \
    "mov sp, x29\n"               \
    "ldp x29, x30, [sp], 16\n"    \
    ".cfi_def_cfa sp, 0\n"        \
    ".cfi_restore x29\n"          \
    ".cfi_restore x30\n"          \
    "ret\n"

static inline const void *faulting_instruction(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.pc;
}

/* The kernel puts the exception's syndrome among the records that follow the registers. */
static inline enum fault_access access_of(const ucontext_t *context)
{
    enum { SYNDROME_RECORD = 0x45535201, IS_WRITE = 1 << 6 };
    const struct {
        uint32_t kind, size;
        uint64_t syndrome;
    } *record = (const void *)context->uc_mcontext.__reserved;
    for (; record->size != 0; record = (const void *)((const char *)record + record->size)) {
        if (record->kind == SYNDROME_RECORD)
            return record->syndrome & IS_WRITE ? FAULT_WRITE : FAULT_READ;
    }
    return FAULT_READ_OR_WRITE;
}
