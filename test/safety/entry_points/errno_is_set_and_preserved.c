/* Impossible requests return NULL with ENOMEM and leave the old block intact. free never changes
 * errno, even when locked pages make its system calls fail. */
#include "test/safety/support.h"

#define CHECK_ENOMEM(call) (errno = 0, CHECK((call) == NULL && errno == ENOMEM))

enum { LOCKED_BLOCKS = 8 };

static void refuse(size_t impossible, size_t old_size)
{
    void *block = filled_block(old_size), *unused;
    volatile size_t wraps = SIZE_MAX / 2 + 2;
    CHECK_ENOMEM(malloc(impossible));
    CHECK_ENOMEM(calloc(1, impossible));
    CHECK_ENOMEM(calloc(wraps, 2));
    CHECK_ENOMEM(aligned_alloc(64, align_down(impossible, 64)));
    CHECK_ENOMEM(memalign(8 * MIB, impossible));
    CHECK_ENOMEM(valloc(impossible));
    CHECK_ENOMEM(pvalloc(impossible));
    CHECK_ENOMEM(realloc(opaque(block), impossible));
    CHECK_ENOMEM(reallocarray(opaque(block), wraps, 2));
    CHECK(posix_memalign(&unused, 64, impossible) == ENOMEM);
    CHECK(posix_memalign(&unused, SIZE_MAX / 2 + 1, old_size) == ENOMEM);
    check_filled(block, old_size, FILLING);
    free(block);
}

SCENARIO(impossible_requests_fail_cleanly)
{
    const size_t sizes[] = { SIZE_MAX, SIZE_MAX - 4096, SIZE_MAX - 5 * MIB, PTRDIFF_MAX,
                             SIZE_MAX / 8 };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t old_size = 16; old_size <= 4 * MIB; old_size *= 64)
            refuse(sizes[i], old_size);
    }
}

static void *free_keeping_errno(void *blocks)
{
    for (int i = 0; i < LOCKED_BLOCKS; i++) {
        errno = EDOM;
        free(((void **)blocks)[i]);
        CHECK(errno == EDOM);
    }
    return NULL;
}

static void allocate_locked(char **blocks, size_t size)
{
    for (int i = 0; i < LOCKED_BLOCKS; i++) {
        blocks[i] = must_malloc(size);
        blocks[i][0] = blocks[i][size / 2] = blocks[i][size - 1] = FILLING;
        if (mlock(blocks[i] + size / 2, 1) != 0)
            skip("mlock is not permitted");
    }
}

SCENARIO(free_keeps_errno_on_any_thread)
{
    char *blocks[LOCKED_BLOCKS];
    for (size_t size = 16; size <= 64 * MIB; size *= 4) {
        allocate_locked(blocks, size);
        free_keeping_errno(blocks);
        allocate_locked(blocks, size);
        join_thread(start_thread(free_keeping_errno, blocks));
        munlockall();
    }
}

SCENARIO(calloc_clears_pages_that_could_not_be_returned)
{
    char *blocks[LOCKED_BLOCKS];
    for (size_t size = 16; size <= 4 * MIB; size *= 4) {
        allocate_locked(blocks, size);
        free_keeping_errno(blocks);
        malloc_trim(0);
        for (int i = 0; i < LOCKED_BLOCKS; i++) {
            blocks[i] = calloc(1, size);
            check_filled(blocks[i], size, 0);
        }
        free_keeping_errno(blocks);
    }
}

static void *malloc_keeping_errno(size_t size)
{
    errno = EDOM;
    void *block = malloc(size);
    CHECK(errno == EDOM);
    return block;
}

SCENARIO(successful_malloc_keeps_errno)
{
    for (int round = 0; round < 20; round++)
        churn_with(malloc_keeping_errno);
}
