/* Boils the call frame information at a return address down to a rule, and caches it. */
#pragma once

#include "profile/record/unwind/dwarf/cfi.h"
#include "profile/record/unwind/module_records.h"
#include "profile/record/unwind/tables.h"

enum rule_kind {
    RULE_FROM_SP, /* the CFA is the stack pointer plus cfa_offset; the return address is between */
    RULE_FROM_FP, /* the CFA is the frame pointer plus cfa_offset */
    RULE_REALIGNED, /* the CFA is stored there, and the caller's frame pointer at this one */
    RULE_OUTERMOST, /* the stack ends here */
    RULE_NO_TABLES, /* there may be a frame pointer */
    RULE_GO,        /* there is one, which may lead to another stack */
    RULE_GO_SWITCH, /* there is one, which was left behind on another stack */
    RULE_NO_CODE,   /* this cannot be a return address */
    RULE_SIGNAL,    /* the kernel has saved every register here */
    RULE_IRREGULAR, /* the way on may need any register */
};

static inline bool has_frame_pointer_only(enum rule_kind kind)
{
    return kind == RULE_NO_TABLES || kind == RULE_GO || kind == RULE_GO_SWITCH;
}

struct rule {
    uint64_t frame;
    enum rule_kind kind;
    int32_t cfa_offset;
    int32_t return_offset; /* from the CFA */
    int32_t fp_offset;     /* from the CFA; 0 if the frame pointer is still the caller's */
};

/* What a rule is made from. Filled in for the rules from a pointer, and the irregular. */
struct frame_layout {
    struct frame_description description;
    struct cfi_row row;
};

/* `pc` is a return address or, if `is_interrupted`, the instruction that a signal came before.
 * `record` is NULL for generated code. */
struct rule pfa_rule_derive(const struct module_record *record, uintptr_t pc, bool is_interrupted,
                            struct frame_layout *layout);

/* The rule at a return address, from the cache if it can be. It may be put in `spare`. */
const struct rule *pfa_rule_find(const struct module_record *record, uintptr_t pc,
                                 struct rule *spare);

/* A permanent module's rules are keyed by return address. A plugin's are keyed by module id and
 * offset, so they can only be found once the plugin has been recognised, and never go stale. */
extern INTERNAL struct hash_table pfa_rules;
extern INTERNAL struct lock pfa_rules_lock;

/* Junk on the stack must not pass for a plugin's key, nor for an empty slot's. */
FAST_PATH bool can_key_rule(uintptr_t pc)
{
    return pc - 1 < frame_offset(UINT64_MAX);
}

FAST_PATH const struct rule *permanent_rule_at(uintptr_t pc)
{
    return LIKELY(can_key_rule(pc)) ? hash_table_get(&pfa_rules, pc) : NULL;
}
