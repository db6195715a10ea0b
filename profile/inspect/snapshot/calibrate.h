/* Scales a draft's estimates so that they add up to what the allocator has counted. */
#pragma once

#include "profile/inspect/snapshot/draft.h"
#include "profile/record/peak.h"

/* Works on the unfinished parts, and on the memory figures. Returns what finishing them needs. */
struct calibration pfa_draft_calibrate(struct draft *draft, const struct peak_reading *peak);
