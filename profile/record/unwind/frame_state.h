/* A function that is waiting for a call to return, as the unwinder has recovered it. */
#pragma once

#include "profile/record/unwind/arch/arch.h"

struct frame_state {
    uintptr_t pc;
    uintptr_t registers[REGISTER_COUNT]; /* 0 unless calls preserve it */
};
