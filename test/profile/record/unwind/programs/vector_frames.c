/* Allocates below a frame whose size depends on SVE's vector length, and prints how many frames
 * that adds to the stack. Prints nothing on a processor without SVE. */
#include "profalloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#ifdef __aarch64__
void *malloc_below_vectors(size_t size);

/* As a compiler describes it: the CFA is sp + 16 + 24 * VG, and VG is register 46. */
__asm__(".arch_extension sve\n"
        ".text\n"
        "malloc_below_vectors:\n"
        ".cfi_startproc\n"
        "str x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset 30, -16\n"
        "addvl sp, sp, -3\n"
        ".cfi_escape 0x0f, 10, 0x8f, 16, 0x92, 46, 0, 0x08, 24, 0x1e, 0x22, 0x96\n"
        "bl malloc\n"
        "addvl sp, sp, 3\n"
        "ldr x30, [sp], 16\n"
        "ret\n"
        ".cfi_endproc\n");

static long depth_of(const void *block)
{
    struct profalloc_chunk chunk;
    profalloc_describe(block, &chunk, sizeof chunk);
    return (long)profalloc_get_stack(chunk.stack_id, NULL, 0);
}
#endif

int main(void)
{
#ifdef __aarch64__
    if (getauxval(AT_HWCAP) & HWCAP_SVE)
        printf("%ld", depth_of(malloc_below_vectors(1)) - depth_of(calloc(1, 1)));
#endif
    return 0;
}
