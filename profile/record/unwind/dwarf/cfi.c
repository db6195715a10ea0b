/* Runs the call frame instructions of DWARF 5, section 6.4.2. */
#include "profile/record/unwind/dwarf/cfi.h"

enum instruction {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These three hold an operand in their low bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    OPERAND_MASK = 0x3f,
    /* Compilers remember one row at a time, and rows take room on the caller's stack. */
    MOST_REMEMBERED_ROWS = 3,
};

struct machine {
    const struct frame_description *description;
    struct reader code;
    uintptr_t address; /* where the row starts to apply */
    struct cfi_row *row;
    struct cfi_row initial, remembered[MOST_REMEMBERED_ROWS];
    unsigned remembered_count;
};

static int32_t narrow(struct machine *machine, uint64_t value)
{
    if ((int64_t)value != (int32_t)value)
        reader_fail(&machine->code);
    return (int32_t)value;
}

static uint64_t read_offset(struct machine *machine, bool is_signed)
{
    uint64_t factor = (is_signed ? pfa_read_sleb128 : pfa_read_uleb128)(&machine->code);
    return factor * machine->description->data_alignment;
}

/* Returns the expression's distance from the description's instructions. */
static uint64_t skip_expression(struct machine *machine)
{
    uint64_t distance = machine->code.at - machine->description->instructions.at;
    read_part(&machine->code, pfa_read_uleb128(&machine->code));
    return distance;
}

struct reader pfa_cfi_expression(const struct frame_description *description,
                                 struct location location)
{
    struct reader code = {
        .at = description->instructions.at + (uintptr_t)(intptr_t)location.operand,
        .end = GREATER(description->instructions.end, description->common_instructions.end),
    };
    return read_part(&code, pfa_read_uleb128(&code));
}

static struct location locate(struct machine *machine, enum location_kind kind, uint64_t operand)
{
    if (kind == LOCATION_IN_REGISTER && operand >= REGISTER_COUNT)
        return (struct location){ .kind = LOCATION_UNDEFINED };
    return (struct location){ kind, narrow(machine, operand) };
}

static struct location read_location(struct machine *machine, uint8_t instruction, uint64_t number)
{
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return locate(machine, LOCATION_AT_OFFSET,
                      read_offset(machine, instruction == CFA_OFFSET_EXTENDED_SF));
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        return locate(machine, LOCATION_AT_OFFSET, -read_offset(machine, false));
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        return locate(machine, LOCATION_IS_OFFSET,
                      read_offset(machine, instruction == CFA_VAL_OFFSET_SF));
    case CFA_REGISTER:
        return locate(machine, LOCATION_IN_REGISTER, pfa_read_uleb128(&machine->code));
    case CFA_EXPRESSION:
        return locate(machine, LOCATION_AT_EXPRESSION, skip_expression(machine));
    case CFA_VAL_EXPRESSION:
        return locate(machine, LOCATION_IS_EXPRESSION, skip_expression(machine));
    case CFA_RESTORE_EXTENDED:
        return machine->initial.registers[LESSER(number, REGISTER_COUNT - 1)];
    case CFA_SAME_VALUE:
        return locate(machine, LOCATION_UNCHANGED, 0);
    case CFA_UNDEFINED:
        return locate(machine, LOCATION_UNDEFINED, 0);
    default:
        return locate(machine, LOCATION_UNDEFINED, reader_fail(&machine->code));
    }
}

static void move_register(struct machine *machine, uint8_t instruction, uint64_t number)
{
    struct location location = read_location(machine, instruction, number);
    /* The higher numbers are vector registers, which lead to no frame. */
    if (number < REGISTER_COUNT)
        machine->row->registers[number] = location;
}

static void define_cfa(struct machine *machine, uint8_t instruction)
{
    struct cfi_row *row = machine->row;
    if (instruction != CFA_DEF_CFA_OFFSET && instruction != CFA_DEF_CFA_OFFSET_SF)
        row->cfa = locate(machine, LOCATION_IN_REGISTER, pfa_read_uleb128(&machine->code));
    if (instruction == CFA_DEF_CFA || instruction == CFA_DEF_CFA_OFFSET)
        row->cfa_offset = narrow(machine, pfa_read_uleb128(&machine->code));
    else if (instruction != CFA_DEF_CFA_REGISTER)
        row->cfa_offset = narrow(machine, read_offset(machine, true));
}

static void advance(struct machine *machine, uint64_t steps)
{
    machine->address += steps * machine->description->code_alignment;
}

static void run_extended(struct machine *machine, uint8_t instruction)
{
    struct reader *code = &machine->code;
    switch (instruction) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* each return address is stripped, signed or not */
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_GNU_ARGS_SIZE:
        pfa_read_uleb128(code);
        break;
    case CFA_SET_LOC:
        machine->address = pfa_read_pointer(code, machine->description->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(machine, read_unsigned(code, (size_t)1 << (instruction - CFA_ADVANCE_LOC1)));
        break;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MOST_REMEMBERED_ROWS)
            reader_fail(code);
        else
            machine->remembered[machine->remembered_count++] = *machine->row;
        break;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            reader_fail(code);
        else
            *machine->row = machine->remembered[--machine->remembered_count];
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(machine, instruction);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        machine->row->cfa = locate(machine, LOCATION_IS_EXPRESSION, skip_expression(machine));
        break;
    default:
        move_register(machine, instruction, pfa_read_uleb128(code));
    }
}

static bool run_until(struct machine *machine, struct reader code, uintptr_t address)
{
    machine->code = code;
    while (reader_has_more(&machine->code) && machine->address <= address) {
        uint8_t instruction = read_byte(&machine->code), operand = instruction & OPERAND_MASK;
        switch (instruction & ~OPERAND_MASK) {
        case CFA_ADVANCE_LOC:
            advance(machine, operand);
            break;
        case CFA_OFFSET:
            move_register(machine, CFA_OFFSET_EXTENDED, operand);
            break;
        case CFA_RESTORE:
            move_register(machine, CFA_RESTORE_EXTENDED, operand);
            break;
        default:
            run_extended(machine, instruction);
        }
    }
    return !machine->code.has_failed;
}

bool pfa_cfi_find_row(const struct frame_description *description, uintptr_t address,
                      struct cfi_row *row)
{
    *row = (struct cfi_row){ .cfa.kind = LOCATION_UNDEFINED };
    struct machine machine = {
        .description = description,
        .address = description->start,
        .row = row,
    };
    if (description->return_register >= REGISTER_COUNT ||
        !run_until(&machine, description->common_instructions, address))
        return false;
    machine.initial = *row;
    return run_until(&machine, description->instructions, address);
}
