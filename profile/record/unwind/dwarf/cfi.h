/* Interprets call frame information: where, at one address, the caller's registers are.
 * The CFA (canonical frame address) is the stack pointer that the caller had. */
#pragma once

#include "profile/record/unwind/arch/arch.h"
#include "profile/record/unwind/dwarf/eh_frame.h"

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
