/* Numbers, tables, instructions and expressions mean what the standards say, or are refused. */
#include "profile/record/unwind/dwarf/cfi.h"
#include "test/support/support.h"

#define BYTES(text) bytes_of(text, sizeof(text) - 1)

static struct reader bytes_of(const char *text, size_t size)
{
    return (struct reader){ .at = (uintptr_t)text, .end = (uintptr_t)text + size };
}

static void leb128_is_read_to_its_last_byte_and_no_further(void **state)
{
    struct reader reader = BYTES("\xb9\x64\x7e\x80\x7f\xff\x00\x80");
    assert_int_equal(pfa_read_uleb128(&reader), 12857);
    assert_int_equal(pfa_read_sleb128(&reader), -2);
    assert_int_equal(pfa_read_sleb128(&reader), -128);
    assert_int_equal(pfa_read_sleb128(&reader), 127);
    assert_false(reader.has_failed);
    pfa_read_uleb128(&reader);
    assert_true(reader.has_failed);
}

/* A common entry, two descriptions out of order, and the terminator. */
static const char section[] =
    "\x10\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08"
    "\x10\0\0\0\x18\0\0\0\xe4\x01\0\0\x10\0\0\0\0\x41\x0e\x10" /* 0x200 to 0x210 */
    "\x10\0\0\0\x2c\0\0\0\xd0\x00\0\0\x20\0\0\0\0\0\0\0"       /* 0x100 to 0x120 */
    "\0\0\0";

static void a_built_index_finds_each_function_and_no_gap(void **state)
{
    uintptr_t base = (uintptr_t)section;
    struct unwind_tables tables = { .start = base, .end = base + sizeof section };
    pfa_eh_frame_build_index(&tables);
    assert_int_equal(tables.index_count, 2);
    struct frame_description found;
    for (uintptr_t offset = 0; offset < 0x300; offset++) {
        bool is_inside = offset - 0x100 < 0x20 || offset - 0x200 < 0x10;
        assert_int_equal(pfa_eh_frame_find(&tables, base + offset, &found), is_inside);
    }
    struct cfi_row row;
    assert_true(pfa_eh_frame_find(&tables, base + 0x201, &found));
    assert_true(pfa_cfi_find_row(&found, base + 0x201, &row));
    assert_int_equal(row.cfa_offset, 16);

    tables.end = base + 30;
    assert_false(pfa_eh_frame_find(&tables, base + 0x201, &found));
}

static void a_header_that_claims_too_many_entries_has_no_index(void **state)
{
    uint32_t header[] = { 0x3b031b01, 0x40, 1, 0, 0 };
    struct reader bytes = bytes_of((const char *)header, sizeof header);
    struct unwind_tables tables = { 0 };
    assert_int_equal(pfa_eh_frame_read_header(bytes, &tables), (uintptr_t)&header[1] + 0x40);
    assert_int_equal(tables.index_count, 1);
    header[2] = 2;
    tables = (struct unwind_tables){ 0 };
    pfa_eh_frame_read_header(bytes, &tables);
    assert_null(tables.index);
}

static bool find_row(struct reader instructions, uintptr_t address, struct cfi_row *row)
{
    struct frame_description description = {
        .common_instructions = BYTES("\x0c\x07\x08\x90\x01"), /* CFA = r7 + 8; r16 at CFA - 8 */
        .instructions = instructions,
        .code_alignment = 4,
        .data_alignment = (uint64_t)-8,
        .return_register = 16,
    };
    return pfa_cfi_find_row(&description, address, row);
}

static void a_row_applies_from_its_address_until_the_next(void **state)
{
    struct reader code = BYTES("\x41\x0e\x20\x90\x03" /* at 4: CFA + 32; r16 at -24 */
                               "\x41\x0a\x0e\x08\xd0" /* at 8: remember; CFA + 8; restore r16 */
                               "\x02\x01\x0b\x05\x48\x02"); /* at 12: recall; a vector register */
    const int32_t expected[][2] = { { 8, -8 }, { 32, -24 }, { 8, -8 }, { 32, -24 } };
    for (uintptr_t address = 0; address < 16; address++) {
        struct cfi_row row;
        assert_true(find_row(code, address, &row));
        assert_int_equal(row.cfa.operand, 7);
        assert_int_equal(row.cfa_offset, expected[address / 4][0]);
        assert_int_equal(row.registers[16].kind, LOCATION_AT_OFFSET);
        assert_int_equal(row.registers[16].operand, expected[address / 4][1]);
    }
}

static void malformed_instructions_give_no_row(void **state)
{
    const struct reader malformed[] = {
        BYTES("\x0b"),                     /* nothing was remembered */
        BYTES("\x0a\x0a\x0a\x0a\x0a"),     /* too much was */
        BYTES("\x0e"),                     /* no operand */
        BYTES("\x0e\x80\x80\x80\x80\x10"), /* a frame of 4 GiB */
        BYTES("\x0f\x05\x00"),             /* an expression that runs over */
        BYTES("\x3f\x00"),                 /* unknown */
    };
    struct cfi_row row;
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(find_row(malformed[i], 0, &row));
}

static bool evaluate(struct reader code, uintptr_t *result)
{
    uintptr_t memory[] = { 40, 50 };
    struct registers registers = { .values = { [3] = (uintptr_t)memory, [4] = 0x101b },
                                   .known = 1 << 3 | 1 << 4 };
    struct window window = window_open((uintptr_t)__builtin_frame_address(0));
    return pfa_expression_evaluate(code, NULL, &registers, &window, result);
}

static void expressions_compute_their_values(void **state)
{
    const struct {
        struct reader code;
        uintptr_t value;
    } cases[] = {
        { BYTES("\x73\x08\x06\x23\x08"), 58 },             /* *(r3 + 8) + 8 */
        { BYTES("\x74\x00\x3f\x1a\x3b\x2a\x33\x24"), 8 },  /* a PLT's (r4 & 15 >= 11) << 3 */
        { BYTES("\x09\xfe\x0a\x00\x01\x22"), 254 },        /* -2 + 256 */
        { BYTES("\x31\x35\x16\x1c"), 4 },                  /* swap, then 5 - 1 */
        { BYTES("\x37\x31\x28\x01\x00\x1f\x12\x1e"), 49 }, /* a branch over a negation */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uintptr_t value;
        assert_true(evaluate(cases[i].code, &value));
        assert_int_equal(value, cases[i].value);
    }
}

static void expressions_that_would_fault_or_loop_fail(void **state)
{
    const struct reader failing[] = {
        BYTES("\x38\x06"),         /* reads address 8 */
        BYTES("\x75\x00"),         /* an unknown register */
        BYTES("\x2f\xfd\xff"),     /* jumps to itself */
        BYTES("\x30\x2f\x10\x00"), /* jumps out */
        BYTES("\x30\x2f\xfc\xff"), /* pushes without end */
        BYTES("\x31\x22"),         /* an operand short */
    };
    uintptr_t value;
    for (size_t i = 0; i < COUNT_OF(failing); i++)
        assert_false(evaluate(failing[i], &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leb128_is_read_to_its_last_byte_and_no_further),
        cmocka_unit_test(a_built_index_finds_each_function_and_no_gap),
        cmocka_unit_test(a_header_that_claims_too_many_entries_has_no_index),
        cmocka_unit_test(a_row_applies_from_its_address_until_the_next),
        cmocka_unit_test(malformed_instructions_give_no_row),
        cmocka_unit_test(expressions_compute_their_values),
        cmocka_unit_test(expressions_that_would_fault_or_loop_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
