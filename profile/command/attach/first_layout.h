/* The records of version 1, which release 1.0.0 wrote, do not describe themselves. */
#pragma once

#include "profile/record/description.h"

/* What that release has in its root's `layout`. Builds before it have other sums. */
#define FIRST_LAYOUT 0x8b300285

extern const struct description first_description;
