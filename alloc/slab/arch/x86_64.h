/* The steps of arch.h in fewer instructions. gcc needs 17 for the 11 of the first, tests a word
 * before it counts its zeros, and never folds an atomic load into an operation. */
#pragma once

#include "alloc/slab/slab.h"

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

/* An older processor runs tzcnt as bsf, which differs only for 0. */
FAST_PATH unsigned lowest_bit_or_any(uint64_t word)
{
    uint64_t bit;
    __asm__("tzcnt %1, %0" : "=r"(bit) : "r"(word) : "cc");
    return (unsigned)bit;
}

FAST_PATH size_t window_unit_quickly(const void *address)
{
    uintptr_t offset = (uintptr_t)address;
    __asm__("sub %1, %0" : "+r"(offset) : "m"(pfa_window_start.value) : "cc");
    return offset >> UNIT_SHIFT;
}

FAST_PATH bool is_now_due(uint32_t used, const struct slab *slab)
{
    bool is_reached;
    __asm__ volatile("cmp %1, %2"
                     : "=@ccns"(is_reached)
                     : "r"(used), "m"(slab->wake_at)
                     : "memory");
    return is_reached;
}
