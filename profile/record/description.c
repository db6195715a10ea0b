/* Takes the facts from this build's structs. */
#include "profile/record/description.h"

#include "alloc/base/metadata.h"
#include "alloc/heap/heap.h"
#include "alloc/pages/segment.h"
#include "profile/record/fault_record.h"
#include "profile/record/mappings/mapping_table.h"
#include "profile/record/peak.h"
#include "profile/record/sampler.h"
#include "profile/record/tags.h"
#include "profile/record/threads.h"
#include "profile/record/timeline.h"
#include "profile/record/unwind/module_records.h"

/* A reader copies a record twice, from low addresses to high. It takes the second copy for whole if
 * a guard is the same in both, which proves that only for the members before the guard. */
#define IS_BEFORE(type, member, guard) \
    (offsetof(struct type, member) < offsetof(struct type, guard))
_Static_assert(IS_BEFORE(slab, start, generation) && IS_BEFORE(slab, size_class, generation) &&
                   IS_BEFORE(slab, chunk_size, generation) && IS_BEFORE(slab, free, generation) &&
                   IS_BEFORE(slab, sampled, generation) && IS_BEFORE(slab, segment, generation) &&
                   IS_BEFORE(slab, header_table, generation),
               "the generation guards a slab");
_Static_assert(IS_BEFORE(tlab, next, sequence) && IS_BEFORE(tlab, end, sequence),
               "the sequence guards a bump region");
_Static_assert(offsetof(struct chunk_header, birth) + sizeof(uint64_t) ==
                   sizeof(struct chunk_header),
               "the birth guards a header");
_Static_assert((int)SMALL_CLASSES <= MOST_DESCRIBED_CLASSES &&
                   (int)MOST_CHUNKS_PER_SLAB <= MOST_DESCRIBED_CHUNKS,
               "the readers of earlier releases have no more room");

#define SKIP(...)
#define NAME_TYPE(name, type) typedef struct type name##_type;
EACH_FACT(NAME_TYPE, SKIP, SKIP)

#define OWN_FIELD(record, name, member)                                          \
    [FACT_##record##_##name] = { FACT_##record, offsetof(record##_type, member), \
                                 sizeof(__typeof__(((record##_type *)0)->member)) },
const struct own_field pfa_own_fields[FACT_COUNT] = { EACH_FACT(SKIP, OWN_FIELD, SKIP) };

/* A segment's header has a fixed part, a part for each unit, and one for each 64 units begun. */
static size_t segment_header(size_t units)
{
    return pfa_segment_header_size(units);
}

static size_t segment_header_per_unit(void)
{
    return segment_header(2) - segment_header(1);
}

static size_t segment_header_per_word(void)
{
    return segment_header(WORD_BITS) - segment_header(0) - WORD_BITS * segment_header_per_unit();
}

#define SET_VALUE(name, value) description->facts[FACT_##name].size = (uint32_t)(value);
#define SET_SIZE(name, type) SET_VALUE(name, sizeof(struct type))

void pfa_describe(struct description *description)
{
    *description =
        (struct description){ .fact_count = FACT_COUNT,
                              .class_count = LESSER((int)CLASSES, MOST_DESCRIBED_CLASSES) };
    for (size_t i = 0; i < FACT_COUNT; i++)
        description->facts[i] = (struct fact){ pfa_own_fields[i].offset, pfa_own_fields[i].size };
    EACH_FACT(SET_SIZE, SKIP, SET_VALUE)
    for (unsigned i = 0; i < description->class_count; i++)
        description->classes[i].chunk_size = (uint32_t)chunk_size_of(i);
    for (unsigned i = 0; i < SMALL_CLASSES; i++) {
        description->classes[i].capacity = pfa_size_classes[i].capacity;
        description->classes[i].units = pfa_size_classes[i].units;
    }
}
