/* The stack machine of DWARF 5, section 2.5.1. */
#include "profile/record/unwind/dwarf/cfi.h"

enum operation {
    OP_ADDR = 0x03,
    OP_CONST1U = 0x08, /* then signed and unsigned by turns, in sizes that double */
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

/* Real expressions take a dozen steps; the limit ends those that loop. */
enum { STACK_CAPACITY = 16, MOST_STEPS = 256 };

struct machine {
    struct reader code;
    uintptr_t code_start;
    const struct registers *registers;
    struct window *window;
    uint64_t stack[STACK_CAPACITY];
    unsigned count;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->count == STACK_CAPACITY)
        reader_fail(&machine->code);
    else
        machine->stack[machine->count++] = value;
}

static uint64_t pop(struct machine *machine)
{
    return machine->count ? machine->stack[--machine->count] : reader_fail(&machine->code);
}

static uint64_t peek(struct machine *machine, unsigned depth)
{
    return depth < machine->count ? machine->stack[machine->count - 1 - depth]
                                  : reader_fail(&machine->code);
}

static uint64_t offset_register(struct machine *machine, uint64_t number)
{
    uintptr_t value;
    if (register_is_known(machine->registers, number))
        value = machine->registers->values[number];
    else if (!read_constant_register(number, &value))
        return reader_fail(&machine->code);
    return value + pfa_read_sleb128(&machine->code);
}

static uint64_t dereference(struct machine *machine, uintptr_t address)
{
    uintptr_t value;
    return window_read(machine->window, address, &value) ? value : reader_fail(&machine->code);
}

static void branch(struct machine *machine, bool is_taken)
{
    uint64_t distance = read_signed(&machine->code, 2);
    uintptr_t target = machine->code.at + (is_taken ? distance : 0);
    if (target < machine->code_start || target > machine->code.end)
        reader_fail(&machine->code);
    else
        machine->code.at = target;
}

static uint64_t combine(struct machine *machine, uint8_t operation)
{
    uint64_t right = pop(machine), left = pop(machine);
    switch (operation) {
    case OP_SWAP:
        push(machine, right);
        return left;
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    case OP_GT:
        return (int64_t)left > (int64_t)right;
    case OP_LE:
        return (int64_t)left <= (int64_t)right;
    case OP_LT:
        return (int64_t)left < (int64_t)right;
    default:
        return reader_fail(&machine->code);
    }
}

/* The value that an operation pushes. */
static uint64_t compute(struct machine *machine, uint8_t operation)
{
    struct reader *code = &machine->code;
    if (operation >= OP_LIT0 && operation <= OP_LIT31)
        return (uint64_t)operation - OP_LIT0;
    if (operation >= EXPRESSION_BREG0 && operation <= OP_BREG31)
        return offset_register(machine, (uint64_t)operation - EXPRESSION_BREG0);
    if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
        size_t size = (size_t)1 << (operation - OP_CONST1U) / 2;
        return operation % 2 ? read_signed(code, size) : read_unsigned(code, size);
    }
    switch (operation) {
    case OP_ADDR:
        return read_unsigned(code, sizeof(uintptr_t));
    case OP_CONSTU:
        return pfa_read_uleb128(code);
    case OP_CONSTS:
        return pfa_read_sleb128(code);
    case OP_BREGX:
        return offset_register(machine, pfa_read_uleb128(code));
    case OP_DUP:
        return peek(machine, 0);
    case OP_OVER:
        return peek(machine, 1);
    case OP_PICK:
        return peek(machine, read_byte(code));
    case EXPRESSION_DEREF:
        return dereference(machine, pop(machine));
    case OP_NEG:
        return -pop(machine);
    case OP_NOT:
        return ~pop(machine);
    case OP_PLUS_UCONST:
        push(machine, pfa_read_uleb128(code));
        return combine(machine, OP_PLUS);
    default:
        return combine(machine, operation);
    }
}

bool pfa_expression_evaluate(struct reader code, const uintptr_t *first,
                             const struct registers *registers, struct window *window,
                             uintptr_t *result)
{
    struct machine machine = {
        .code = code,
        .code_start = code.at,
        .registers = registers,
        .window = window,
    };
    if (first)
        push(&machine, *first);
    for (unsigned steps = 0; reader_has_more(&machine.code); steps++) {
        uint8_t operation = read_byte(&machine.code);
        if (steps == MOST_STEPS)
            return false;
        if (operation == OP_SKIP || operation == OP_BRA)
            branch(&machine, operation == OP_SKIP || pop(&machine) != 0);
        else if (operation == OP_DROP)
            pop(&machine);
        else if (operation != OP_NOP)
            push(&machine, compute(&machine, operation));
    }
    *result = pop(&machine);
    return !machine.code.has_failed;
}
