/* Reads a target's memory in long runs, and skips the pages that it has never written. */
#pragma once

#include "profile/inspect/target/target.h"
#include "profile/support/collections.h"

enum {
    LONGEST_RUN = 256 * KIB, /* stays in the processor's cache */
    /* How far a run's bytes may be read past its end. They are the target's as far as the limit. */
    RUN_SLACK = 24,
    CACHED_PAGES = 2048,
};

struct page_reader {
    struct target *target;
    int page_map, memory; /* descriptors, or -1 */
    bool can_skip;        /* the kernel finds the next used page at once, as Linux 6.7 does */
    size_t page_size;
    uint64_t first_cached, cached_count; /* in pages */
    uint64_t entries[CACHED_PAGES];
    uint64_t unread_bytes; /* of what may have been written, but could not be read */
    /* The last run. `bytes` is NULL if it holds no pointer, or cannot be read. */
    uint64_t start, end;
    const uint8_t *bytes;
    _Alignas(CACHE_LINE) uint8_t buffer[LONGEST_RUN + RUN_SLACK];
};

struct page_reader *open_page_reader(struct target *target);
void close_page_reader(struct page_reader *reader);

/* Which pages may hold pointers: the process's own copies, any that it has mapped in, or all. */
enum page_choice { PRIVATE_PAGES, MAPPED_PAGES, ALL_PAGES };

/* Reads a run from `start` to at most `limit`. */
void read_run(struct page_reader *reader, uint64_t start, uint64_t limit, enum page_choice choice);

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* ---- reservations.c ----
 * Where the kernel cannot find the used pages of a mapping at once, a huge one that is barely used
 * would take up all the time of the stop. Its totals tell whether it is worth a search. */

/* Starts zeroed, but for the reader. */
struct reservations {
    const struct page_reader *reader;
    bool has_totals;
    struct map used_bytes; /* by a mapping's start */
    uint64_t last_start;
};

enum prospect { WORTH_SEARCHING, NEVER_USED, TOO_SPARSE };

enum prospect prospect_of(struct reservations *reservations, const struct target_mapping *mapping);
