/* A program that counts its allocations, with wrappers around glibc's other names. */
#include "alloc/entry/libc_names.h"
#include "test/safety/support.h"

static volatile size_t calls;

void *malloc(size_t size)
{
    calls++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    calls++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    calls++;
    return __libc_realloc(block, size);
}

void free(void *block)
{
    calls++;
    __libc_free(block);
}

SCENARIO(wrapped_and_unwrapped_functions_share_the_heap)
{
    size_t before = calls;
    char *text = strdup("from libc");
    free(realloc(aligned_alloc(KIB, KIB), MIB));
    CHECK(calls == before + 3);
    CHECK(!is_profiled() || profalloc_describe(text, &(struct profalloc_chunk){ 0 },
                                               sizeof(struct profalloc_chunk)) == 1);
    free(text);
    churn();
}

SCENARIO(the_other_names_fail_as_the_plain_ones_do)
{
    volatile size_t most = SIZE_MAX;
    CHECK(!__libc_calloc(most, 2) && errno == ENOMEM);
    CHECK(!__libc_memalign(most, 1) && errno == EINVAL);
    CHECK(!__libc_pvalloc(most) && errno == ENOMEM);
    CHECK(!__libc_realloc(__libc_malloc(1), 0));
    void *held = __libc_malloc(KIB);
    CHECK(__libc_mallopt(M_ARENA_MAX, 1) == 1 && __libc_mallinfo().uordblks >= (int)KIB);
    free(held);
}

SCENARIO(the_exit_output_is_written)
{
    if (!is_profiled())
        skip("only profalloc writes one");
    if (scenario_argument) {
        opaque(must_malloc(MIB));
        return;
    }
    FILE *output = tmpfile();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDERR_FILENO);
        setenv("PROFALLOC_OUTPUT", "stderr", true);
        restart("again");
    }
    expect_success(child);
    char text[4 * KIB] = "";
    CHECK(pread(fileno(output), text, sizeof text - 1, 0) > 0);
    CHECK(strstr(text, "Live Heap Allocations"));
    fclose(output);
}
