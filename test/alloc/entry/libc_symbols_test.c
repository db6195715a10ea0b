/* What a caller of dlsym with libc's handle gets. */
#include "alloc/entry/exports.h"
#include "alloc/entry/libc_names.h"
#include "test/support/support.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <unistd.h>

static void look_up_a_malloc_that_was_an_ifunc(void)
{
    void *libc = dlopen(LIBC_SO, RTLD_NOW);
    struct link_map *map;
    assert_int_equal(dlinfo(libc, RTLD_DI_LINKMAP, &map), 0);
    ElfW(Sym) *symbol = (ElfW(Sym) *)pfa_exported_symbol(
        (struct dynamic_module){ map->l_addr, map->l_ld }, "malloc");
    size_t page = (size_t)getpagesize();
    assert_int_equal(mprotect((void *)align_down((uintptr_t)&symbol->st_info, page), page,
                              PROT_READ | PROT_WRITE | PROT_EXEC),
                     0);
    symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
    pfa_redirect_libc_symbols();
    assert_ptr_equal(dlsym(libc, "malloc"), __libc_malloc);
}

static void an_ifunc_becomes_a_plain_function(void **state)
{
    RUN_OK(.function = look_up_a_malloc_that_was_an_ifunc);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ifunc_becomes_a_plain_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
