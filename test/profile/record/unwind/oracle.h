/* Holds captures against libgcc's unwinder. Needs no cmocka, so that it can be preloaded. */
#pragma once

#include "profile/record/unwind/modules.h"
#include "profile/record/unwind/stack_depot.h"

/* A stack is unwound when first seen, gets a shortcut next, and is then recognised by it. */
enum { CAPTURES_TO_SHORTCUT = 3 };

/* Captures in each of those ways. NULL if they differ. */
const struct stack_record *capture_every_way(const void *caller, unsigned depth);

/* Also walks with every register, and with libgcc. NULL, after printing both, if any differs. */
const struct stack_record *capture_checked(const void *caller, unsigned depth);

uint64_t frame_of(const struct stack_record *record, unsigned index);
uintptr_t address_of_frame(uint64_t frame);
