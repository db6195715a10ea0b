/* Reads smaps, but only if there is a mapping to ask about. */
#include "profile/command/scan/process/pages.h"

#include "profile/command/scan/analysis.h"

#include <stdlib.h>
#include <string.h>

/* How much untouched memory can be searched in about 0.1 s: with a page map, and by reading it. */
#define AFFORDABLE_WITH_MAP (32 * KIB * MIB)
#define AFFORDABLE_WITHOUT (64 * MIB)
/* A mapping may be that much larger for each byte that it uses. */
enum { SPARSENESS_WITH_MAP = 512, SPARSENESS_WITHOUT = 4 };

static void take_line(const char *line, void *context)
{
    static const char *const keys[] = { "Rss:", "Swap:", "Shared_Hugetlb:", "Private_Hugetlb:" };
    struct reservations *reservations = context;
    char *rest;
    uint64_t start = strtoull(line, &rest, 16);
    if (*rest == '-')
        reservations->last_start = start;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strncmp(line, keys[i], strlen(keys[i])) != 0)
            continue;
        uint64_t *used = item_for(&reservations->reader->target->arena, &reservations->used_bytes,
                                  reservations->last_start, sizeof *used);
        *used += strtoull(line + strlen(keys[i]), NULL, 10) * KIB;
    }
}

enum prospect prospect_of(struct reservations *reservations, const struct target_mapping *mapping)
{
    const struct page_reader *reader = reservations->reader;
    bool has_map = reader->page_map >= 0;
    uint64_t size = mapping->end - mapping->start;
    uint64_t affordable = has_map ? AFFORDABLE_WITH_MAP : AFFORDABLE_WITHOUT;
    /* Large ones without access come in thousands, as with WebAssembly. Without a page map even a
     * small one cannot be told from one that hides pointers. */
    uint64_t unquestioned = mapping->is_readable ? affordable : has_map ? AFFORDABLE_WITHOUT : 0;
    if (reader->can_skip || size <= unquestioned)
        return WORTH_SEARCHING;
    if (!reservations->has_totals)
        pfa_target_read_lines(reader->target, "smaps", take_line, reservations);
    reservations->has_totals = true;
    const uint64_t *used = pfa_map_get(&reservations->used_bytes, mapping->start);
    if (!used)
        return WORTH_SEARCHING;
    if (*used == 0)
        return NEVER_USED;
    return size <= affordable + *used * (has_map ? SPARSENESS_WITH_MAP : SPARSENESS_WITHOUT)
               ? WORTH_SEARCHING
               : TOO_SPARSE;
}
