/* Where the kernel cannot find the used pages of a mapping at once, a huge one that is barely used
 * would take up all the time of the stop. Its totals tell whether it is worth a search. */
#pragma once

#include "profile/command/scan/process/pages.h"
#include "profile/support/collections.h"

/* Starts zeroed, but for the reader. */
struct reservations {
    const struct page_reader *reader;
    bool has_totals;
    struct map used_bytes; /* by a mapping's start */
    uint64_t last_start;
};

enum prospect { WORTH_SEARCHING, NEVER_USED, TOO_SPARSE };

enum prospect prospect_of(struct reservations *reservations, const struct target_mapping *mapping);
