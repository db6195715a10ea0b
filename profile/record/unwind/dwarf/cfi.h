/* Interprets call frame information: where, at one address, the caller's registers are.
 * The CFA (canonical frame address) is the stack pointer that the caller had. */
#pragma once

#include "profile/record/unwind/arch/arch.h"
#include "profile/record/unwind/dwarf/byte_reader.h"
#include "profile/record/unwind/dwarf/eh_frame.h"
#include "profile/record/unwind/readable.h"

enum location_kind {
    LOCATION_UNCHANGED,
    LOCATION_UNDEFINED,
    LOCATION_AT_OFFSET, /* from the CFA */
    LOCATION_IS_OFFSET,
    LOCATION_IN_REGISTER,
    LOCATION_AT_EXPRESSION,
    LOCATION_IS_EXPRESSION,
};

struct location {
    enum location_kind kind;
    int32_t operand; /* an offset, a register, or what pfa_cfi_expression takes */
};

struct cfi_row {
    struct location cfa; /* in a register, plus cfa_offset; or an expression */
    int32_t cfa_offset;
    struct location registers[REGISTER_COUNT];
};

/* On success the return register, and each register that the row names, is below REGISTER_COUNT. */
bool pfa_cfi_find_row(const struct frame_description *description, uintptr_t address,
                      struct cfi_row *row);

struct reader pfa_cfi_expression(const struct frame_description *description,
                                 struct location location);

/* ---- expression.c ----
 * Evaluates the DWARF expressions that call frame information may hold. */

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
