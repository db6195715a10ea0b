/* jemalloc's functions do what its manual says, called through its own header. */
#include "alloc/base/base.h"
#include "test/support/support.h"

#include <errno.h>
#include <jemalloc/jemalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_all(const char *bytes, size_t size, char value)
{
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void nallocx_foretells_the_usable_size(void **state)
{
    for (size_t size = 1; size < 80 * MIB; size += 1 + size / 5) {
        for (int exponent = 0; exponent <= 22; exponent += 1 + (int)(size % 3)) {
            int flags = MALLOCX_LG_ALIGN(exponent) | MALLOCX_TCACHE_NONE | MALLOCX_ARENA(3);
            char *chunk = mallocx(size, flags);
            assert_non_null(chunk);
            assert_int_equal((uintptr_t)chunk % ((size_t)1 << exponent), 0);
            size_t usable = sallocx(chunk, 0);
            assert_in_range(nallocx(size, flags), size, usable);
            /* Beyond that, a cached chunk serves if it happens to lie right, and may be larger. */
            if (((size_t)1 << exponent) <= 2 * MIB)
                assert_int_equal(nallocx(size, flags), usable);
            assert_int_equal(xallocx(chunk, size, size, flags), usable);
            sdallocx(chunk, size, flags);
        }
        /* folly asks for the size that it was told, and counts on no more being wasted. */
        assert_int_equal(nallocx(nallocx(size, 0), 0), nallocx(size, 0));
    }
}

static void what_cannot_be_had_fails_and_leaves_the_chunk(void **state)
{
    volatile size_t most = SIZE_MAX;
    assert_int_equal(nallocx(most, 0), 0);
    assert_int_equal(nallocx(1, MALLOCX_LG_ALIGN(63)), 0);
    assert_null(mallocx(most, MALLOCX_ZERO));
    assert_null(mallocx(1, MALLOCX_LG_ALIGN(63)));
    char *chunk = memset(mallocx(100, 0), 'x', 100);
    assert_null(rallocx(chunk, most, MALLOCX_ZERO));
    assert_null(rallocx(chunk, most, MALLOCX_ALIGN(64)));
    assert_true(is_all(chunk, 100, 'x'));
    dallocx(chunk, 0);
}

static void rallocx_keeps_contents_alignment_and_zeros(void **state)
{
    uint64_t random = 1;
    for (int exponent = 0; exponent <= 12; exponent += 6) {
        int flags = MALLOCX_LG_ALIGN(exponent) | MALLOCX_ZERO;
        size_t size = 1;
        char *chunk = memset(mallocx(size, flags), 'x', size);
        for (int round = 0; round < 150; round++) {
            size_t next = 1 + next_random(&random) % ((size_t)2 << round % 21);
            char *dirty = malloc(next);
            free(memset(dirty, 'd', sallocx(dirty, 0)));
            chunk = rallocx(chunk, next, flags);
            size_t kept = LESSER(size, next);
            assert_int_equal((uintptr_t)chunk % ((size_t)1 << exponent), 0);
            assert_true(is_all(chunk, kept, 'x'));
            assert_true(is_all(chunk + kept, sallocx(chunk, 0) - kept, 0));
            memset(chunk, 'x', size = next);
        }
        free(chunk);
    }
}

static void zeroed_growth_touches_no_fresh_page(void **state)
{
    if (is_emulated())
        skip();
    size_t before = resident_bytes();
    void *chunk = rallocx(mallocx(1, MALLOCX_ZERO), 64 * MIB, MALLOCX_ZERO);
    assert_true(resident_bytes() < before + 8 * MIB);
    dallocx(chunk, 0);
}

static size_t figure(const char *name)
{
    size_t value, size = sizeof value;
    assert_int_equal(mallctl(name, &value, &size, NULL, 0), 0);
    return value;
}

static void the_statistics_follow_the_heap(void **state)
{
    enum { COUNT = 20000, SIZE = 1024 };
    static void *chunks[COUNT];
    uint64_t epoch = 1;
    assert_int_equal(mallctl("epoch", &epoch, &(size_t){ sizeof epoch }, &epoch, sizeof epoch), 0);
    assert_int_equal(mallctl("arena.4096.purge", NULL, NULL, NULL, 0), 0);
    size_t allocated = figure("stats.allocated"), resident = figure("stats.resident");
    for (size_t i = 0; i < COUNT; i++)
        chunks[i] = memset(mallocx(SIZE, 0), 1, SIZE);
    assert_in_range(figure("stats.allocated") - allocated, COUNT * SIZE, COUNT * SIZE + MIB);
    assert_true(figure("stats.active") >= figure("stats.allocated"));
    assert_true(figure("stats.resident") >= figure("stats.active"));
    assert_int_equal(figure("stats.arenas.4096.pactive") * figure("arenas.page"),
                     figure("stats.active"));
    for (size_t i = 0; i < COUNT; i++)
        dallocx(chunks[i], 0);
    assert_int_equal(mallctl("arena.0.purge", NULL, NULL, NULL, 0), 0);
    assert_true(figure("stats.allocated") <= allocated + MIB);
    assert_true(figure("stats.resident") <= resident + 4 * MIB);
}

static void mistakes_get_jemallocs_errors(void **state)
{
    static const char *const unknown[] = {
        "",
        "stats",
        "stats.allocated.",
        "stats.allocate",
        "prof.dump",
        "arena..purge",
        "arena.#.purge",
        "arena.4000.purge",
        "arena.18446744073709551616.purge",
        "arena.0.reset",
        "arena.0.extent_hooks",
        "thread.allocatedp", /* folly's probe, which then uses plain malloc */
    };
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(mallctl(unknown[i], NULL, NULL, NULL, 0), ENOENT);
    size_t value = 0;
    assert_int_equal(mallctl("stats.allocated", NULL, NULL, &value, sizeof value), EPERM);
    assert_int_equal(mallctl("stats.allocated", &value, &(size_t){ 4 }, NULL, 0), EINVAL);
    assert_int_equal(mallctl("background_thread", NULL, NULL, &value, sizeof value), EINVAL);
    assert_int_equal(mallctlbymib((size_t[]){ 1000, 0 }, 2, NULL, NULL, NULL, 0), ENOENT);
}

/* As BIND makes its arenas, and as monitors add them up. */
static void arenas_are_created_and_add_up_to_the_heap(void **state)
{
    unsigned arena, count;
    size_t size = sizeof arena, mib[8], length = COUNT_OF(mib), sum = 0;
    assert_int_equal(mallctl("arenas.create", &arena, &size, NULL, 0), 0);
    assert_int_equal(mallctl("arenas.narenas", &count, &size, NULL, 0), 0);
    assert_in_range(arena, 1, count - 1);
    assert_int_equal(mallctl(formatted("arena.%u.dirty_decay_ms", arena), NULL, NULL,
                             &(ssize_t){ 0 }, sizeof(ssize_t)),
                     0);
    assert_int_equal(mallctlnametomib("stats.arenas.0.resident", mib, &length), 0);
    assert_int_equal(length, 4);
    for (mib[2] = 0; mib[2] < count; mib[2]++) {
        size_t part;
        assert_int_equal(mallctlbymib(mib, length, &part, &(size_t){ sizeof part }, NULL, 0), 0);
        sum += part;
    }
    assert_int_equal(sum, figure("stats.resident"));
    assert_int_equal(mallctl(formatted("arena.%u.destroy", arena), NULL, NULL, NULL, 0), EFAULT);
}

static void write_to(void *file, const char *text)
{
    fputs(text, file);
}

static void the_statistics_print_as_text_and_as_json(void **state)
{
    void *held = mallocx(5 * MIB, 0);
    FILE *text = fopen(scratch_path("text"), "w"), *json = fopen(scratch_path("json"), "w");
    malloc_stats_print(write_to, text, NULL);
    malloc_stats_print(write_to, json, "Jma");
    fclose(text);
    fclose(json);
    dallocx(held, 0);
    RUN_OK(.shell = "grep -E '^Allocated: [0-9]{7,}, active: ' $SCRATCH/text && "
                    "jq -e '.jemalloc.stats | .allocated > 5e6' $SCRATCH/json");
}

static void a_program_that_links_jemalloc_has_its_blocks_in_the_profile(void **state)
{
    if (is_emulated())
        skip();
    const char *report = RUN_OK(.program = BUILT("test/alloc/entry/jemalloc/linked"),
                                .preload = true, .environment = { "PROFALLOC_OUTPUT=stderr" })
                             .errors;
    assert_contains(report, "20000000 byte(s)");
    assert_contains(report, " in grow_table");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nallocx_foretells_the_usable_size),
        cmocka_unit_test(what_cannot_be_had_fails_and_leaves_the_chunk),
        cmocka_unit_test(rallocx_keeps_contents_alignment_and_zeros),
        cmocka_unit_test(zeroed_growth_touches_no_fresh_page),
        cmocka_unit_test(the_statistics_follow_the_heap),
        cmocka_unit_test(mistakes_get_jemallocs_errors),
        cmocka_unit_test(arenas_are_created_and_add_up_to_the_heap),
        cmocka_unit_test(the_statistics_print_as_text_and_as_json),
        cmocka_unit_test(a_program_that_links_jemalloc_has_its_blocks_in_the_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
