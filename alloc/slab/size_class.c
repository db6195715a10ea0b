/* The size class tables. They are constants because malloc can run before any constructor. */
#include "alloc/slab/size_class.h"

/* A hot malloc/free pair cycles through one bump region, so it should fit the first-level cache.
 * Yet a refill for every chunk or two costs more than the second level does. */
#define REGION_CHUNKS(size) GREATER(16 * KIB / (size), LESSER(64 * KIB / (size), 4))

/* With fewer, a thread would change slabs, under its lock, for every chunk or two. */
#define LEAST_CHUNKS(size) ((size) <= 16 * KIB ? 32 : (size) <= 32 * KIB ? 16 : 8)
#define SLAB_SIZE(size) \
    LESSER(GREATER(USUAL_SLAB_SIZE, LEAST_CHUNKS(size) * (size)), MOST_CHUNKS_PER_SLAB *(size))
#define CAPACITY(size) (SLAB_SIZE(size) / (size))
/* Reusing a slab for fewer free chunks than this would make for short bump regions. */
#define WORTH_REUSING(size) ((CAPACITY(size) + 5) / 6)

#define DESCRIBE_SIZE(size)                                              \
    { .chunk_size = (size),                                              \
      .capacity = CAPACITY(size),                                        \
      .reusable = CAPACITY(size) - WORTH_REUSING(size),                  \
      .units = SLAB_SIZE(size) / UNIT_SIZE,                              \
      .words = (CAPACITY(size) + CHUNKS_PER_WORD - 1) / CHUNKS_PER_WORD, \
      .region_capacity = (uint8_t)LESSER(REGION_CHUNKS(size), CHUNKS_PER_WORD) },
#define DESCRIBE(class) DESCRIBE_SIZE(SIZE_OF_CLASS(class))

#define LAST_GRANULE(class) (SIZE_OF_CLASS(class) / MINIMUM_ALIGNMENT)
#define GRANULES(class)                                                                    \
    [(class) == 0 ? 0 : LAST_GRANULE(GREATER(class, 1) - 1) + 1 ... LAST_GRANULE(class)] = \
        (class) * CACHE_LINE,

#define FOUR(apply, first) apply(first) apply((first) + 1) apply((first) + 2) apply((first) + 3)
#define SIXTEEN(apply, first) \
    FOUR(apply, first) FOUR(apply, (first) + 4) FOUR(apply, (first) + 8) FOUR(apply, (first) + 12)
#define EACH_SMALL_CLASS(apply) SIXTEEN(apply, 0) SIXTEEN(apply, 16) SIXTEEN(apply, 32)

const struct size_class pfa_size_classes[] = { EACH_SMALL_CLASS(DESCRIBE) };
const struct class_lookup pfa_class_lookup = { .scaled_classes = { EACH_SMALL_CLASS(GRANULES) } };
