/* What a fault's context says on x86-64, and how to change stacks. */
#pragma once

#include "alloc/base/profiler_hooks.h"

#include <ucontext.h>

/* pfa_call_on_stack(argument, function, top). The frame pointer leads an unwinder back. */
#define CALL_ON_STACK_CODE         \
    "endbr64\n"                    \
    "push %rbp\n"                  \
    ".cfi_def_cfa_offset 16\n"     \
    ".cfi_offset %rbp, -16\n"      \
    "mov %rsp, %rbp\n"             \
    ".cfi_def_cfa_register %rbp\n" \
    "mov %rdx, %rsp\n"             \
    "call *%rsi\n"                 \
    "leave\n"                      \
    ".cfi_def_cfa %rsp, 8\n"       \
    "ret\n"

static inline const void *faulting_instruction(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.gregs[REG_RIP];
}

static inline enum fault_access access_of(const ucontext_t *context)
{
    /* The bits of a page fault's error code. An emulator may set none. */
    enum { IS_WRITE = 2, IS_FROM_USER = 4 };
    greg_t code = context->uc_mcontext.gregs[REG_ERR];
    return code & IS_WRITE ? FAULT_WRITE : code & IS_FROM_USER ? FAULT_READ : FAULT_READ_OR_WRITE;
}
