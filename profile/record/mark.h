/* The mark: a saved copy of each account's figures, which is the account's baseline. */
#pragma once

#include "alloc/base/base.h"

/* 0 until a mark is set. Samples born later came after it. Used only during a reading. */
extern INTERNAL uint64_t pfa_mark_time;
