/* The registers of x86-64, and where its thread pointer leads. */
#pragma once

enum {
    /* A function that calls no other may keep values this far below its stack pointer. */
    RED_ZONE = 128,
    VECTOR_REGISTERS = NT_X86_XSTATE,
    /* The thread pointer is among the general registers. */
    THREAD_POINTER_REGISTERS = 0,
    /* From the thread pointer to glibc's pointer to its table of thread-local blocks. */
    BLOCK_TABLE_OFFSET = 8,
    /* From the thread pointer to the part of glibc's descriptor of the thread that has its keys. */
    DESCRIPTOR_OFFSET = 0,
};

static inline uint64_t stack_pointer_in(const struct user_regs_struct *registers)
{
    return registers->rsp;
}

static inline uint64_t thread_pointer_in(const struct user_regs_struct *registers)
{
    return registers->fs_base;
}

/* Where the thread is, if that is in a system call and a caller keeps nothing in vector registers;
 * otherwise 0. */
static inline uint64_t system_call_in(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0 ? registers->rip : 0;
}
