/* The size class tables. They are constants because malloc can run before any constructor. */
#include "alloc/slab/size_class.h"

/* With fewer, a thread would change slabs for every chunk or two. With more, a class that is hardly
 * used would take up resident memory that others could fill. */
#define LEAST_CHUNKS(size) ((size) <= 8 * KIB ? 16 : (size) <= 16 * KIB ? 8 : 4)
#define SLAB_SIZE(size) \
    LESSER(GREATER(USUAL_SLAB_SIZE, LEAST_CHUNKS(size) * (size)), MOST_CHUNKS_PER_SLAB *(size))
#define CAPACITY(size) (SLAB_SIZE(size) / (size))
/* Reusing a slab for fewer free chunks than this would make for many small refills. */
#define WORTH_REUSING(size) ((CAPACITY(size) + 15) / 16)

#define DESCRIBE_SIZE(size)                                          \
    { .multiplier = (uint64_t)(((__uint128_t)1 << 64) / (size)) + 1, \
      .chunk_size = (size),                                          \
      .capacity = CAPACITY(size),                                    \
      .reusable = CAPACITY(size) - WORTH_REUSING(size),              \
      .units = SLAB_SIZE(size) / UNIT_SIZE,                          \
      .words = (CAPACITY(size) + CHUNKS_PER_WORD - 1) / CHUNKS_PER_WORD },
#define DESCRIBE(class) DESCRIBE_SIZE(SIZE_OF_CLASS(class))

#define LAST_GRANULE(class) (SIZE_OF_CLASS(class) / MINIMUM_ALIGNMENT)
#define GRANULES(class)                                                                    \
    [(class) == 0 ? 0 : LAST_GRANULE(GREATER(class, 1) - 1) + 1 ... LAST_GRANULE(class)] = \
        TLAB_OFFSET(class),

#define FOUR(apply, first) apply(first) apply((first) + 1) apply((first) + 2) apply((first) + 3)
#define SIXTEEN(apply, first) \
    FOUR(apply, first) FOUR(apply, (first) + 4) FOUR(apply, (first) + 8) FOUR(apply, (first) + 12)
#define EACH_SMALL_CLASS(apply) SIXTEEN(apply, 0) SIXTEEN(apply, 16) SIXTEEN(apply, 32)

const struct size_class pfa_size_classes[] = { EACH_SMALL_CLASS(DESCRIBE) };
const uint16_t pfa_tlab_offsets[] = { EACH_SMALL_CLASS(GRANULES) };
