/* Evaluates the DWARF expressions that call frame information may hold. */
#pragma once

#include "profile/record/unwind/arch/arch.h"
#include "profile/record/unwind/dwarf/byte_reader.h"
#include "profile/record/unwind/readable.h"

struct registers {
    uintptr_t values[REGISTER_COUNT];
    uint64_t known; /* a bit for each */
};

enum { EXPRESSION_DEREF = 0x06, EXPRESSION_BREG0 = 0x70 };

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

/* `first`, unless NULL, is pushed beforehand. Fails on an unknown register or unreadable memory. */
bool pfa_expression_evaluate(struct reader code, const uintptr_t *first,
                             const struct registers *registers, struct window *window,
                             uintptr_t *result);
