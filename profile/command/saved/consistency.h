/* What the formats rely on in a snapshot, beyond the type and range of each field. */
#pragma once

#include "profile/report/json_members.h"

/* Sets the fields that no member gives. */
void complete_profile(struct saved_profile *profile);

/* Says what is wrong with a profile that was read from `source_size` bytes, or returns NULL. */
const char *find_inconsistency(const struct saved_profile *profile, size_t source_size);
