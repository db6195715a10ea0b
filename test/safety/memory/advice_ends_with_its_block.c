/* glibc unmaps a large block that is freed, which ends whatever the program had asked of its pages.
 */
#include "test/safety/support.h"

#include <sys/syscall.h>

static const size_t sizes[] = { 256 * KIB, MIB, 8 * MIB };
static void *nodes;

static char *pages_of(size_t size)
{
    char *block = aligned_alloc(page_size(), size);
    CHECK(block);
    return memset(block, FILLING, size);
}

static void reuse(size_t size)
{
    for (size_t total = 0; total < 2 * size; total += size / 4)
        chain_add(&nodes, filled_block(total == 0 ? size : size / 4));
    for (size_t total = 0; total < size; total += 1000)
        chain_add(&nodes, filled_block(1000));
}

static void check_nodes(void)
{
    for (char *node = nodes; node; node = *(void **)node)
        CHECK(node[999] == FILLING);
}

static void check_in_child_after(int advice)
{
    require_true_thread_costs();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        free(pages_of(sizes[i] - 8 * KIB));
        char *block = pages_of(sizes[i]);
        CHECK(syscall(SYS_madvise, block, sizes[i], advice) == 0);
        free(block);
        reuse(sizes[i]);
        run_in_child(check_nodes);
    }
}

SCENARIO(that_a_child_is_not_to_have_them)
{
    check_in_child_after(MADV_DONTFORK);
}

SCENARIO(that_a_child_is_to_find_them_wiped)
{
    check_in_child_after(MADV_WIPEONFORK);
}

SCENARIO(also_for_a_block_that_was_reused_and_has_grown)
{
    require_true_thread_costs();
    for (int i = 0; i < 1000; i++)
        free(must_malloc(100 * KIB));
    char *block = realloc(must_malloc(100 * KIB), 600 * KIB);
    CHECK(block &&
          madvise((void *)align_up((uintptr_t)block, page_size()), 512 * KIB, MADV_DONTFORK) == 0);
    free(block);
    reuse(600 * KIB);
    run_in_child(check_nodes);
}

SCENARIO(that_one_is_a_guard)
{
    require_true_thread_costs();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *block = pages_of(sizes[i]);
        CHECK(mprotect(block, page_size(), PROT_NONE) == 0);
        free(block);
        reuse(sizes[i]);
    }
    check_nodes();
}

/* As numpy does. */
SCENARIO(that_they_be_huge)
{
    enum { ARRAYS = 20 };
    char *arrays[ARRAYS];
    require_true_thread_costs();
    for (size_t i = 0; i < ARRAYS; i++) {
        arrays[i] = must_malloc(8 * MIB);
        size_t skipped = page_size() - (uintptr_t)arrays[i] % page_size();
        if (madvise(arrays[i] + skipped, 8 * MIB - skipped, MADV_HUGEPAGE) != 0)
            skip("there are no huge pages");
    }
    for (size_t i = 0; i < ARRAYS; i++)
        free(arrays[i]);
    long before = resident_bytes();
    for (size_t i = 0; i < ARRAYS; i++)
        ((char *)must_malloc(8 * MIB))[4 * MIB] = 1;
    CHECK_AT_MOST(resident_bytes() - before, 8 * MIB);
}
