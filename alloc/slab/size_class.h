/* Size classes: steps of 16 bytes up to 256, then four to each doubling. */
#pragma once

#include "alloc/pages/unit.h"

/* Big enough to spread the cost of a descriptor, small enough that a survivor pins little. */
#define USUAL_SLAB_SIZE (64 * KIB)

#define MINIMUM_ALIGNMENT ((size_t)16)
/* Up to here chunks share slabs. Above it each chunk is "large" and has a slab to itself. */
#define LARGEST_SMALL_SIZE (64 * KIB)
/* Up to here large chunks are rounded to a class, so that a thread can cache them. */
#define LARGEST_CLASS_SIZE (1 * MIB)
/* Above this a chunk is "huge" and has a mapping to itself. */
#define LARGEST_SEGMENT_CHUNK (32 * MIB)

enum {
    LINEAR_CLASSES = 16,
    SMALL_CLASSES = 48,
    CLASSES = 64,
    NO_CLASS = CLASSES,
    CHUNKS_PER_WORD = 64,
    WORDS_PER_SLAB = 16,
    MOST_CHUNKS_PER_SLAB = CHUNKS_PER_WORD * WORDS_PER_SLAB,
};

struct size_class {
    uint32_t chunk_size;
    uint16_t capacity; /* chunks in a slab */
    uint16_t reusable; /* a slab with more chunks out than this counts as full */
    uint8_t units;     /* of a slab */
    uint8_t words;     /* of a slab's bitmaps */
    uint8_t region_capacity;
};

extern INTERNAL const struct size_class pfa_size_classes[SMALL_CLASSES];

/* In one struct, so that malloc needs only one address for the two. */
extern INTERNAL const struct class_lookup {
    /* Zeros, which pass for the bump regions of a thread that has no heap. */
    _Alignas(CACHE_LINE) char empty_tlabs[SMALL_CLASSES][CACHE_LINE];
    /* For each 16 bytes of size, its class times the size of a bump region, which saves a shift. */
    uint16_t scaled_classes[LARGEST_SMALL_SIZE / MINIMUM_ALIGNMENT + 1];
} pfa_class_lookup;

FAST_PATH size_t scaled_class_in(const struct class_lookup *lookup, size_t size)
{
    return lookup->scaled_classes[(size + MINIMUM_ALIGNMENT - 1) / MINIMUM_ALIGNMENT];
}

FAST_PATH unsigned small_class_of(size_t size)
{
    return (unsigned)(scaled_class_in(&pfa_class_lookup, size) / CACHE_LINE);
}

/* The series goes on past CLASSES, for any size up to PTRDIFF_MAX. */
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
