/* The registers of aarch64, and where its thread pointer leads. x86_64.h explains the names. */
#pragma once

enum {
    RED_ZONE = 0,
    VECTOR_REGISTERS = NT_ARM_SVE,
    THREAD_POINTER_REGISTERS = NT_ARM_TLS,
    BLOCK_TABLE_OFFSET = 0,
    DESCRIPTOR_OFFSET = -1536,
};

static inline uint64_t stack_pointer_in(const struct user_regs_struct *registers)
{
    return registers->sp;
}

static inline uint64_t thread_pointer_in(const struct user_regs_struct *registers)
{
    (void)registers;
    return 0;
}

/* A caller may keep values in eight of the vector registers. */
static inline uint64_t system_call_in(const struct user_regs_struct *registers)
{
    (void)registers;
    return 0;
}
