/* The odd frames, for each processor. */
#include "test/profile/record/unwind/odd_frames.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define DESCRIBED(name, code) LABEL(name) ".cfi_startproc\n" code ".cfi_endproc\n"

#ifdef __x86_64__
#define ENTER "push %rbp\n"
#define CALL "mov %rsi, %rbp\n call *%rdi\n"
#define LEAVE "pop %rbp\n ret\n"
#define CLAIM_FRAME_POINTER ".cfi_def_cfa %rbp, 16\n .cfi_offset %rbp, -16\n"
#define ENTER_ANOTHER                                      \
    "push %rbp\n push %rbx\n mov %rsp, %rbx\n push %rax\n" \
    ".cfi_def_cfa %rbx, 24\n .cfi_offset %rbp, -16\n .cfi_offset %rbx, -24\n"
#define LEAVE_ANOTHER "pop %rax\n pop %rbx\n"
#define TRAP "ud2\n"
#define FRAMED ENTER "mov %rsp, %rbp\n sub $48, %rsp\n call *%rdi\n leave\n ret\n"
#define TRAMPOLINE "mov %rdi, %rcx\n sub $8, %rsp\n call *%rcx\n add $8, %rsp\n ret\n"
#else
#define ENTER "stp x29, x30, [sp, -16]!\n"
#define CALL "mov x29, x1\n blr x0\n"
#define LEAVE "ldp x29, x30, [sp], 16\n ret\n"
#define CLAIM_FRAME_POINTER ".cfi_def_cfa x29, 16\n .cfi_offset x29, -16\n .cfi_offset x30, -8\n"
#define ENTER_ANOTHER                                                                             \
    ENTER "str x19, [sp, -16]!\n mov x19, sp\n"                                                   \
          ".cfi_def_cfa x19, 32\n .cfi_offset x29, -16\n .cfi_offset x30, -8\n .cfi_offset x19, " \
          "-32\n"
#define LEAVE_ANOTHER "ldr x19, [sp], 16\n"
#define TRAP "udf 0\n"
#define FRAMED                                                                                   \
    "stp x29, x30, [sp, -64]!\n mov x29, sp\n sub sp, sp, 48\n blr x0\n mov sp, x29\n ldp x29, " \
    "x30, [sp], 64\n ret\n"
#define TRAMPOLINE "mov x3, x0\n" ENTER "mov x29, sp\n blr x3\n" LEAVE
#endif

/* clang-format off */
__asm__(".pushsection .text\n"
        ".p2align 4\n"
        DESCRIBED(with_wrong_tables, ENTER CLAIM_FRAME_POINTER CALL LEAVE)
        DESCRIBED(with_frame_in_another_register, ENTER_ANOTHER CALL LEAVE_ANOTHER LEAVE)
        DESCRIBED(trap_at_once, TRAP)
        LABEL(without_tables) ENTER CALL LEAVE
        LABEL(without_tables_end)
        LABEL(with_frame_pointer) FRAMED
        LABEL(with_frame_pointer_end)
        LABEL(trampoline) TRAMPOLINE
        LABEL(trampoline_end)
        ".popsection");
/* clang-format on */

odd_frame *generate(odd_frame *start, const char *end)
{
    size_t size = (uintptr_t)end - (uintptr_t)start;
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED ||
        mprotect(memcpy(code, (void *)start, size), size, PROT_READ | PROT_EXEC) != 0)
        abort();
    __builtin___clear_cache(code, code + size);
    return (odd_frame *)code;
}
