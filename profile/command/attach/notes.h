/* ELF headers and notes, of this machine's kind and from anywhere. */
#pragma once

#include "alloc/base/base.h"

#include <elf.h>
#include <string.h>

#ifdef __x86_64__
enum { OWN_MACHINE = EM_X86_64 };
#else
enum { OWN_MACHINE = EM_AARCH64 };
#endif

static inline bool is_own_kind_of_elf(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           header->e_machine == OWN_MACHINE;
}

struct notes {
    const char *bytes;
    size_t size, next; /* `next` starts at 0 */
    size_t alignment;  /* 4 or 8 */
};

struct note {
    uint32_t type;
    const char *name, *description;
    size_t name_size, description_size;
};

/* False at the end, or at a note that is cut short. */
static inline bool take_note(struct notes *notes, struct note *note)
{
    Elf64_Nhdr header;
    if (notes->next + sizeof header > notes->size)
        return false;
    memcpy(&header, notes->bytes + notes->next, sizeof header);
    size_t name = notes->next + sizeof header;
    size_t description = align_up(name + header.n_namesz, notes->alignment);
    if (description + header.n_descsz > notes->size)
        return false;
    *note = (struct note){ header.n_type, notes->bytes + name, notes->bytes + description,
                           header.n_namesz, header.n_descsz };
    notes->next = align_up(description + header.n_descsz, notes->alignment);
    return true;
}

static inline bool is_note(const struct note *note, const char *name, uint32_t type)
{
    return note->type == type && note->name_size == strlen(name) + 1 &&
           memcmp(note->name, name, note->name_size) == 0;
}
