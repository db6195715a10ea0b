/* Finds libc's own functions for giving up pages, whatever else has taken their names. */
#include "alloc/entry/exports.h"
#include "alloc/pages/release.h"

#include <gnu/lib-names.h>

static int take_from_libc(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct dynamic_module module = pfa_dynamic_module(info);
    if (!pfa_has_soname(module, LIBC_SO))
        return false;
    pfa_page_calls = (struct page_calls){ .madvise = pfa_exported_address(module, "madvise"),
                                          .mmap = pfa_exported_address(module, "mmap"),
                                          .munmap = pfa_exported_address(module, "munmap"),
                                          .mremap = pfa_exported_address(module, "mremap") };
    return true;
}

void pfa_find_libcs_page_calls(void)
{
    dl_iterate_phdr(take_from_libc, NULL);
}
