/* gperftools' own names for malloc and its kin share the heap with the standard ones. */
#include "profalloc.h"
#include "test/support/support.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *tc_malloc(size_t size);
void *tc_malloc_skip_new_handler(size_t size);
void *tc_calloc(size_t count, size_t size);
void *tc_realloc(void *chunk, size_t size);
void *tc_memalign(size_t alignment, size_t size);
int tc_posix_memalign(void **result, size_t alignment, size_t size);
void *tc_valloc(size_t size);
void *tc_pvalloc(size_t size);
void tc_free(void *chunk);
void tc_cfree(void *chunk);
void tc_free_sized(void *chunk, size_t size);
size_t tc_malloc_size(void *chunk);

static bool is_live(uintptr_t address)
{
    struct profalloc_chunk chunk;
    return profalloc_describe((void *)address, &chunk, sizeof chunk) && chunk.is_live;
}

static void check_and_free(void *chunk, size_t size, size_t alignment)
{
    assert_true(is_live((uintptr_t)chunk));
    assert_int_equal((uintptr_t)chunk % alignment, 0);
    assert_true(tc_malloc_size(chunk) >= size);
    assert_int_equal(tc_malloc_size(chunk), malloc_usable_size(chunk));
    free(chunk);
}

static void what_they_allocate_can_go_to_free(void **state)
{
    size_t page = (size_t)getpagesize();
    void *aligned = NULL;
    check_and_free(tc_malloc(100), 100, 16);
    check_and_free(tc_malloc_skip_new_handler(100), 100, 16);
    check_and_free(tc_calloc(30, 10), 300, 16);
    check_and_free(tc_memalign(512, 100), 100, 512);
    check_and_free(tc_valloc(100), 100, page);
    check_and_free(tc_pvalloc(100), page, page);
    assert_int_equal(tc_posix_memalign(&aligned, 24, 100), EINVAL);
    assert_int_equal(tc_posix_memalign(&aligned, 256, 100), 0);
    check_and_free(aligned, 100, 256);
}

static void they_resize_and_free_what_malloc_gave(void **state)
{
    char *text = tc_realloc(strdup("kept"), 5000);
    assert_string_equal(text, "kept");
    check_and_free(text, 5000, 16);
    const uintptr_t chunks[] = { (uintptr_t)malloc(100), (uintptr_t)malloc(100),
                                 (uintptr_t)malloc(100) };
    tc_free((void *)chunks[0]);
    tc_cfree((void *)chunks[1]);
    tc_free_sized((void *)chunks[2], 100);
    assert_false(is_live(chunks[0]) || is_live(chunks[1]) || is_live(chunks[2]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_they_allocate_can_go_to_free),
        cmocka_unit_test(they_resize_and_free_what_malloc_gave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
