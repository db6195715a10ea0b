/* Derives rules, and adds them to the cache. */
#include "profile/record/unwind/walk/rules.h"

#include "alloc/base/metadata.h"
#include "alloc/base/os.h"
#include "profile/record/unwind/dwarf/cfi.h"

#include <errno.h>
#include <sys/auxv.h>

/* The loader's entry point calls the libraries' constructors within this many bytes. */
enum { LOADER_ENTRY_SIZE = 256 };

/* They take 3.5 MiB with their table. Only a vast program has so many calls that lead to malloc. */
enum { MOST_RULES = 1 << 16 };

struct hash_table pfa_rules;
struct lock pfa_rules_lock;
RANK_LOCK(pfa_rules_lock, RANK_RULES);

enum code_match { CODE_IS_SAME, CODE_DIFFERS, CODE_IS_UNREADABLE };

/* The address may be junk, so the kernel compares the last word before anything is read. That needs
 * a pattern of at least seven bytes. */
static enum code_match compare_code(uintptr_t address, const char *pattern, size_t size)
{
    uint32_t word;
    uintptr_t aligned = align_down(address + size - sizeof word, sizeof word);
    memcpy(&word, pattern + (aligned - address), sizeof word);
    int error = pfa_os_compare_word(aligned, word);
    if (error != 0)
        return error == EAGAIN ? CODE_DIFFERS : CODE_IS_UNREADABLE;
    bool is_same = pfa_is_readable(address) && pfa_is_readable(address + size - 1) &&
                   memcmp((const void *)address, pattern, size) == 0;
    return is_same ? CODE_IS_SAME : CODE_DIFFERS;
}

#define COMPARE_CODE(address, pattern) compare_code(address, pattern, sizeof(pattern) - 1)

static bool is_signal_return(uintptr_t pc)
{
    return COMPARE_CODE(pc, SIGNAL_RETURN_CODE) == CODE_IS_SAME;
}

/* It is the outermost frame while constructors run, but has no tables to say so. */
static bool is_loader_entry(const struct module *module, uintptr_t pc)
{
    /* AT_BASE is 0 when the loader is itself the command. */
    uintptr_t loader = getauxval(AT_BASE);
    return (loader ? module->start == loader : strstr(module->path, "/ld-") != NULL) &&
           pc - (module->bias + ((const Elf64_Ehdr *)module->start)->e_entry) < LOADER_ENTRY_SIZE;
}

/* Whether the expression is the frame pointer plus an offset, then `last` unless that is 0. */
static bool is_near_fp(struct reader code, uint8_t last, int32_t *offset)
{
    if (read_byte(&code) != EXPRESSION_BREG0 + REGISTER_FP)
        return false;
    uint64_t value = pfa_read_sleb128(&code);
    *offset = (int32_t)value;
    return (int64_t)value == *offset && (last == 0 || read_byte(&code) == last) &&
           !code.has_failed && !reader_has_more(&code);
}

/* gcc's frame for a function that both aligns its stack and calls alloca. */
static bool is_realigned(const struct frame_layout *layout, int32_t *cfa_offset)
{
    struct location cfa = layout->row.cfa, fp = layout->row.registers[REGISTER_FP];
    int32_t fp_offset;
    return cfa.kind == LOCATION_IS_EXPRESSION && fp.kind == LOCATION_AT_EXPRESSION &&
           is_near_fp(pfa_cfi_expression(&layout->description, cfa), EXPRESSION_DEREF,
                      cfa_offset) &&
           is_near_fp(pfa_cfi_expression(&layout->description, fp), 0, &fp_offset) &&
           fp_offset == 0;
}

static bool returns_within_frame(const struct rule *rule)
{
    return rule->cfa_offset > 0 && rule->return_offset < 0 &&
           rule->return_offset >= -rule->cfa_offset &&
           (uint32_t)(rule->cfa_offset | rule->return_offset) % sizeof(uintptr_t) == 0;
}

static enum rule_kind simplify(const struct frame_layout *layout, struct rule *rule)
{
    const struct cfi_row *row = &layout->row;
    struct location return_address = row->registers[layout->description.return_register];
    struct location fp = row->registers[REGISTER_FP];
    if (return_address.kind == LOCATION_UNDEFINED)
        return RULE_OUTERMOST;
    if (return_address.kind != LOCATION_AT_OFFSET || layout->description.is_signal_frame ||
        row->registers[REGISTER_SP].kind != LOCATION_UNCHANGED)
        return RULE_IRREGULAR;
    rule->return_offset = return_address.operand;
    if (is_realigned(layout, &rule->cfa_offset))
        return RULE_REALIGNED;

    rule->cfa_offset = row->cfa_offset;
    rule->fp_offset = fp.kind == LOCATION_AT_OFFSET ? fp.operand : 0;
    if (row->cfa.kind != LOCATION_IN_REGISTER ||
        (fp.kind != LOCATION_UNCHANGED && !rule->fp_offset))
        return RULE_IRREGULAR;
    if (row->cfa.operand == REGISTER_SP)
        return returns_within_frame(rule) ? RULE_FROM_SP : RULE_IRREGULAR;
    return row->cfa.operand == REGISTER_FP ? RULE_FROM_FP : RULE_IRREGULAR;
}

/* A trampoline, which Python 3.12 copies for each function, has no tables and on x86-64 no frame
 * pointer. But it is known by its instructions, and these are the tables that it should have. */
static enum rule_kind kind_in_generated_code(uintptr_t pc, struct frame_layout *layout,
                                             struct rule *rule)
{
    enum code_match match = COMPARE_CODE(pc - TRAMPOLINE_CALL_SIZE, TRAMPOLINE_CODE);
    if (match != CODE_IS_SAME)
        return match == CODE_DIFFERS ? RULE_NO_TABLES : RULE_NO_CODE;
    *layout = (struct frame_layout){
        .description.return_register = REGISTER_RETURN,
        .row.cfa = { LOCATION_IN_REGISTER, REGISTER_SP },
        .row.cfa_offset = 16,
        .row.registers[REGISTER_RETURN] = { LOCATION_AT_OFFSET, -8 },
        .row.registers[REGISTER_FP] = { TRAMPOLINE_SAVES_FP ? LOCATION_AT_OFFSET
                                                            : LOCATION_UNCHANGED,
                                        TRAMPOLINE_SAVES_FP ? -16 : 0 },
    };
    return simplify(layout, rule);
}

static enum rule_kind kind_without_tables(const struct module *module, uintptr_t pc)
{
    struct loaded_object object;
    if (pc < module->code_start || pc > module->code_end || !pfa_object_find(pc - 1, &object))
        return RULE_NO_CODE;
    pfa_image_find_headers(&object);
    if (!pfa_image_is_of_go(&object))
        return RULE_NO_TABLES;
#ifdef GO_SWITCH_CODE
    if (COMPARE_CODE(pc, GO_SWITCH_CODE) == CODE_IS_SAME)
        return RULE_GO_SWITCH;
#endif
    return RULE_GO;
}

struct rule pfa_rule_derive(const struct module_record *record, uintptr_t pc, bool is_interrupted,
                            struct frame_layout *layout)
{
    /* A call that never returns can be a function's last instruction. */
    uintptr_t address = is_interrupted ? pc : pc - 1;
    const struct module *module = record ? &record->module : NULL;
    struct frame_description *description = &layout->description;
    struct rule rule = { .frame = frame_at(module, address), .kind = RULE_NO_TABLES };
    bool is_described = record && pfa_eh_frame_find(&record->tables, address, description);

    if ((!is_described || description->is_signal_frame) && is_signal_return(pc))
        return (struct rule){ .frame = frame_at(module, pc), .kind = RULE_SIGNAL };
    if (is_described) {
        if (pfa_cfi_find_row(description, address, &layout->row))
            rule.kind = simplify(layout, &rule);
    } else if (record && pfa_eh_frame_find(&record->tables, pc, description)) {
        /* No call returns to the start of a function: makecontext or the like put this here. */
        rule = (struct rule){ .frame = frame_at(module, pc), .kind = RULE_OUTERMOST };
    } else if (record && is_loader_entry(module, pc)) {
        rule.kind = RULE_OUTERMOST;
    } else {
        rule.kind =
            record ? kind_without_tables(module, pc) : kind_in_generated_code(pc, layout, &rule);
    }
    return rule;
}

/* Never waits: a rule that is not kept is merely derived again. */
static void keep(uint64_t key, const struct rule *rule)
{
    if (!lock_try(&pfa_rules_lock))
        return;
    if (pfa_rules.count < MOST_RULES && !hash_table_get(&pfa_rules, key) &&
        pfa_hash_table_reserve(&pfa_rules)) {
        struct rule *copy = pfa_metadata_allocate(sizeof *copy, _Alignof(struct rule));
        if (copy) {
            *copy = *rule;
            pfa_hash_table_put(&pfa_rules, key, copy);
        }
    }
    lock_release(&pfa_rules_lock);
}

const struct rule *pfa_rule_find(const struct module_record *record, uintptr_t pc,
                                 struct rule *spare)
{
    uint64_t key = record && record->is_plugin ? frame_at(&record->module, pc) : pc;
    const struct rule *cached = record ? hash_table_get(&pfa_rules, key) : NULL;
    if (cached)
        return cached;
    struct frame_layout layout;
    *spare = pfa_rule_derive(record, pc, false, &layout);
    if (record)
        keep(key, spare);
    return spare;
}
