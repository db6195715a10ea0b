/* Size classes: steps of 16 bytes up to 256, then four to each doubling. */
#pragma once

#include "alloc/base/base.h"

/* Big enough to spread the cost of a descriptor, small enough that a survivor pins little. */
#define USUAL_SLAB_SIZE (64 * KIB)
#define LARGEST_SMALL_SLAB (256 * KIB)

#define MINIMUM_ALIGNMENT ((size_t)16)
/* Up to here chunks share slabs. Above it each chunk is "large" and has a slab to itself. */
#define LARGEST_SMALL_SIZE (64 * KIB)
/* A large chunk starts somewhere in the first page of its span. See heap/large.c. */
#define LARGE_LEAD SMALLEST_PAGE
/* So a span of one unit more than a size of the series holds this much more than that size. */
#define LARGE_SURPLUS (UNIT_SIZE - LARGE_LEAD)
/* Up to here large chunks are rounded to a class, so that they can be cached. */
#define LARGEST_CLASS_SIZE (1 * MIB + LARGE_SURPLUS)
/* Above this a chunk is "huge" and has a mapping to itself. */
#define LARGEST_SEGMENT_CHUNK (32 * MIB)

enum {
    LINEAR_CLASSES = 16,
    SMALL_CLASSES = 48,
    CLASSES = SMALL_CLASSES + 17,
    NO_CLASS = CLASSES,
    CHUNKS_PER_WORD = 64,
    WORDS_PER_SLAB = 16,
    MOST_CHUNKS_PER_SLAB = CHUNKS_PER_WORD * WORDS_PER_SLAB,
};

struct size_class {
    uint64_t multiplier; /* see starts_chunk in heap/tlab.h */
    uint32_t chunk_size;
    uint16_t capacity; /* chunks in a slab */
    uint16_t reusable; /* a slab with more chunks out than this counts as full */
    uint8_t units;     /* of a slab */
    uint8_t words;     /* of a slab's bitmaps */
};

extern INTERNAL const struct size_class pfa_size_classes[SMALL_CLASSES];

/* A heap starts with its tlabs: one that stands for no class, then these. */
#define TLAB_SIZE LINE_PAIR
#define TLAB_OFFSET(class) (((class) + 1) * TLAB_SIZE)

/* For each 16 bytes of size. Giving the offset and not the class saves malloc a shift. */
extern INTERNAL const uint16_t pfa_tlab_offsets[LARGEST_SMALL_SIZE / MINIMUM_ALIGNMENT + 1];

FAST_PATH size_t tlab_offset_for(size_t small_size)
{
    return pfa_tlab_offsets[(small_size + MINIMUM_ALIGNMENT - 1) / MINIMUM_ALIGNMENT];
}

FAST_PATH unsigned small_class_of(size_t size)
{
    return (unsigned)(tlab_offset_for(size) / TLAB_SIZE) - 1;
}

/* The series goes on past the small classes, for any size up to PTRDIFF_MAX. */
static inline unsigned class_of(size_t size)
{
    if (size <= LARGEST_SMALL_SIZE)
        return small_class_of(size);
    unsigned doubling = highest_bit(size - 1);
    return 4 * (doubling - 5) + (unsigned)((size - 1) >> (doubling - 2));
}

#define SIZE_OF_CLASS(class)                                              \
    ((class) < LINEAR_CLASSES ? ((size_t)(class) + 1) * MINIMUM_ALIGNMENT \
                              : (size_t)(5 + (class) % 4) << ((class) / 4 + 2))

/* For a size above LARGEST_SMALL_SIZE, up to LARGEST_CLASS_SIZE. */
FAST_PATH unsigned large_class_of(size_t size)
{
    return size <= LARGEST_SMALL_SIZE + LARGE_SURPLUS ? SMALL_CLASSES
                                                      : class_of(size - LARGE_SURPLUS) + 1;
}

static inline size_t chunk_size_of(unsigned size_class)
{
    return size_class < SMALL_CLASSES ? pfa_size_classes[size_class].chunk_size
                                      : SIZE_OF_CLASS(size_class - 1) + LARGE_SURPLUS;
}
