/* The grain in which segments are cut up. */
#pragma once

#include "alloc/base/base.h"

/* Slabs and large chunks are made of whole units, and aligned to one. */
#define UNIT_SHIFT 14
#define UNIT_SIZE ((size_t)1 << UNIT_SHIFT)
