/* Folded stacks of frames that real programs seldom have. */
#include "test/support/support.h"

#include "profile/report/formats.h"

enum { MOST_SITES = 10 };

/* A snapshot of `count` like sites. */
static const char *fold(struct profalloc_stack stack, double bytes, size_t count)
{
    struct profalloc_site site = { .stack = &stack,
                                   .usage = &(struct profalloc_usage){ .live.bytes = bytes } };
    const struct profalloc_site *sites[MOST_SITES];
    for (size_t i = 0; i < count; i++)
        sites[i] = &site;
    char buffer[1024] = "";
    struct writer out = { .buffer = buffer, .capacity = sizeof buffer };
    struct arena scratch = { 0 };
    pfa_format_folded(&out, &(struct profalloc_snapshot){ .sites = sites, .site_count = count },
                      &scratch);
    pfa_arena_free(&scratch);
    return formatted("%s", buffer);
}

static void a_name_cannot_end_its_frame_or_its_line(void **state)
{
    const struct profalloc_frame *frame =
        &(struct profalloc_frame){ .function = "f<[u8; 4]>;\n\xff" };
    assert_string_equal(fold((struct profalloc_stack){ .frames = &frame, .frame_count = 1 }, 5, 1),
                        "f<[u8\\x3b 4]>\\x3b\\x0a\\xff 5\n");
}

static void unknown_and_missing_frames_say_what_they_are(void **state)
{
    const struct profalloc_module module = { .path = "/lib/libz.so.1" };
    const struct profalloc_frame *frames[] = {
        &(struct profalloc_frame){ .module = &module, .offset = 0x3f2a },
        &(struct profalloc_frame){ .address = 0x7000 },
    };
    struct profalloc_stack cut = { .frames = frames, .frame_count = 2, .is_truncated = 1 };
    assert_string_equal(fold(cut, 5, 1), "[truncated];0x7000;libz.so.1+0x3f2a 5\n");
    assert_string_equal(fold((struct profalloc_stack){ 0 }, 5, 1), "[no stack] 5\n");
}

static void rounding_keeps_the_total(void **state)
{
    assert_string_equal(fold((struct profalloc_stack){ 0 }, 1.25, 4),
                        "[no stack] 1\n[no stack] 2\n[no stack] 1\n[no stack] 1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_end_its_frame_or_its_line),
        cmocka_unit_test(unknown_and_missing_frames_say_what_they_are),
        cmocka_unit_test(rounding_keeps_the_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
