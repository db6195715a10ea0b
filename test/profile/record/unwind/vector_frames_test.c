/* Stacks go on through aarch64 frames that hold scalable vectors. */
#include "test/support/support.h"

static void a_frame_is_crossed_at_any_vector_length(void **state)
{
    for (int bytes = 16; bytes <= 256; bytes *= 4) {
        const char *added =
            RUN_OK(.program = BUILT("test/profile/record/unwind/programs/vector_frames"),
                   .environment = { "PROFALLOC_SAMPLE_RATE=1", "QEMU_PAGESIZE=4096",
                                    formatted("QEMU_CPU=max,sve-default-vector-length=%d", bytes) })
                .output;
        if (!*added && !is_emulated())
            skip(); /* The processor has no SVE. */
        assert_string_equal(added, "1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_frame_is_crossed_at_any_vector_length) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
