/* The size class tables, and the arithmetic that rests on them. */
#include "alloc/slab/slab.h"
#include "test/support/support.h"

static void each_size_gets_the_smallest_class_that_holds_it(void **state)
{
    for (size_t size = 0; size < 64 * MIB; size += 1 + size / 4096) {
        unsigned class = class_of(size);
        assert_true(SIZE_OF_CLASS(class) >= size);
        assert_true(class == 0 || SIZE_OF_CLASS(class - 1) < size);
    }
    assert_int_equal(SIZE_OF_CLASS(SMALL_CLASSES - 1), LARGEST_SMALL_SIZE);
    assert_int_equal(chunk_size_of(CLASSES - 1), LARGEST_CLASS_SIZE);
    for (size_t size = LARGEST_SMALL_SIZE + 1; size <= LARGEST_CLASS_SIZE; size++) {
        unsigned class = large_class_of(size);
        assert_in_range(size, chunk_size_of(class - 1) + 1, chunk_size_of(class));
    }
}

static void a_multiple_of_an_alignment_gets_a_class_that_is_one_too(void **state)
{
    for (size_t alignment = MINIMUM_ALIGNMENT; alignment <= UNIT_SIZE; alignment *= 2) {
        for (size_t size = alignment; size <= LARGEST_SMALL_SIZE; size += alignment)
            assert_int_equal(SIZE_OF_CLASS(class_of(size)) % alignment, 0);
    }
}

static void chunks_fit_their_slab_and_waste_under_a_tenth(void **state)
{
    for (unsigned i = 0; i < SMALL_CLASSES; i++) {
        const struct size_class *class = &pfa_size_classes[i];
        size_t bytes = class->units * UNIT_SIZE;
        assert_in_range(class->capacity * class->chunk_size, bytes - bytes / 10, bytes);
        assert_in_range(class->capacity, class->reusable + 1, class->words * CHUNKS_PER_WORD);
        assert_true(bytes <= LARGEST_SMALL_SLAB);
        assert_in_range(class->words, 1, WORDS_PER_SLAB);
    }
}

static void the_reciprocal_divides_every_offset_exactly(void **state)
{
    for (unsigned i = 0; i < SMALL_CLASSES; i++) {
        size_t size = pfa_size_classes[i].chunk_size, wrong = 0;
        struct slab slab = { .reciprocal = UINT64_MAX / size + 1 };
        for (size_t offset = 0; offset < pfa_size_classes[i].units * UNIT_SIZE; offset++) {
            struct position position = position_in(&slab, (void *)offset);
            wrong +=
                position.index != offset / size || position.is_chunk_start != (offset % size == 0);
        }
        assert_int_equal(wrong, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_gets_the_smallest_class_that_holds_it),
        cmocka_unit_test(a_multiple_of_an_alignment_gets_a_class_that_is_one_too),
        cmocka_unit_test(chunks_fit_their_slab_and_waste_under_a_tenth),
        cmocka_unit_test(the_reciprocal_divides_every_offset_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
