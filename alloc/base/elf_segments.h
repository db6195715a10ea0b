/* Searches a table of ELF program headers. Safe anywhere. */
#pragma once

#include <elf.h>
#include <stddef.h>

/* The first of that type which has all of the flags, or NULL. */
static inline const Elf64_Phdr *find_segment(const Elf64_Phdr *headers, size_t count, uint32_t type,
                                             uint32_t flags)
{
    for (size_t i = 0; i < count; i++) {
        if (headers[i].p_type == type && (headers[i].p_flags & flags) == flags)
            return &headers[i];
    }
    return NULL;
}

/* The loaded segment that holds an address as the file has it, without the bias; or NULL. */
static inline const Elf64_Phdr *segment_holding(const Elf64_Phdr *headers, size_t count,
                                                uint64_t address)
{
    for (size_t i = 0; i < count; i++) {
        if (headers[i].p_type == PT_LOAD && address - headers[i].p_vaddr < headers[i].p_memsz)
            return &headers[i];
    }
    return NULL;
}
