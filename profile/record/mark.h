/* The mark: a saved copy of each account's figures, which is the account's baseline. */
#pragma once

#include "alloc/base/base.h"

/* Written during a reading. */
struct mark {
    _Atomic uint64_t sequence; /* odd while the baselines are being set */
    _Atomic uint64_t time;     /* 0 until a mark is set. Samples born later came after it */
};

extern INTERNAL struct mark pfa_mark;
