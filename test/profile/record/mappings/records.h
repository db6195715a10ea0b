/* Looks into the table of mappings as a reader would, but while no other thread changes the range.
 */
#pragma once

#include "alloc/base/os.h"
#include "profile/record/mappings/mapping_table.h"
#include "test/support/support.h"

#include <sys/mman.h>

#define PAGE pfa_os_page_size()

struct finding {
    uintptr_t start, end;
    size_t records, bytes;
    uint32_t stack_id; /* of any of them */
};

static inline int add_if_within(void *item, void *context)
{
    const struct mapping_record *record = item;
    struct finding *finding = context;
    uint32_t generation = record->generation, stack_id = record->stack_id;
    uintptr_t start = record->start, end = record->end;
    if (generation != 0 && generation == record->generation && start < finding->end &&
        end > finding->start) {
        finding->records++;
        finding->bytes += LESSER(end, finding->end) - GREATER(start, finding->start);
        finding->stack_id = stack_id;
    }
    return 0;
}

static inline struct finding find_records(const void *start, size_t size)
{
    struct finding finding = { (uintptr_t)start, (uintptr_t)start + size, 0, 0, 0 };
    pfa_pool_visit(&pfa_mapping_table, add_if_within, &finding);
    return finding;
}

FAST_PATH char *map_pages(void *start, size_t count)
{
    return mmap(start, count * PAGE, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | (start ? MAP_FIXED : 0), -1, 0);
}
