/* mark_free_portably in 11 instructions, where gcc needs 17. */
#pragma once

#include "alloc/slab.h"

FAST_PATH bool mark_free(struct slab *slab, const void *address)
{
    __asm__ goto("mov %k[address], %%eax\n"
                 "sub %[start], %%eax\n"
                 "mulq %[reciprocal]\n"
                 "cmp %[reciprocal], %%rax\n"
                 "jae %l[refused]\n"
                 "mov %%rdx, %%rcx\n"
                 "shr $6, %%rcx\n"
                 "mov %c[bitmap](%[slab], %%rcx, 8), %%rax\n"
                 "bts %%rdx, %%rax\n"
                 "jc %l[refused]\n"
                 "mov %%rax, %c[bitmap](%[slab], %%rcx, 8)"
                 :
                 : [address] "r"(address), [slab] "r"(slab), [start] "m"(slab->start_low_half),
                   [reciprocal] "m"(slab->reciprocal), [bitmap] "i"(offsetof(struct slab, free))
                 : "rax", "rcx", "rdx", "cc", "memory"
                 : refused);
    return true;
refused:
    return false;
}
